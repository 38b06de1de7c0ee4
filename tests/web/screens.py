"""What the browser tests share. Every name has markup in it, which must stay text."""

MARKUP = '<img src=x onerror="ran=1">{{7*7}}&amp;'
SPACE, ANN = f"space {MARKUP}", f"Ann {MARKUP}"
ODD_ID = f"a/b?c=d#\r\n{MARKUP}"
TORN = "we saw a rocket and some soup <b>"


def notice(page):
    return page.locator("#notice")
