"""ngstore finds the same entry points as the standard library does."""

from importlib import metadata

from ngstore.runtime import entry_points

UNTIDY = """
[console_scripts]
other = json:loads

 [ngstore.measures]
# commented = out:this
spaced  =  os.path : join.__name__ [extra]
whole=json

[ngstore_other]
neither = json:dumps
"""


def test_they_are_those_of_importlib(tmp_path, monkeypatch):
    packages = [
        ("later/My_Own-1.0.dist-info", "METADATA", "1.0"),
        ("first/my.own.egg-info", "PKG-INFO", "2.0"),
    ]
    for name, file, version in packages:
        (folder := tmp_path / name).mkdir(parents=True)
        (folder / file).write_text(
            f"Metadata-Version: 2.1\r\nName: my-own\r\nVersion: {version}\r\n\r\nName: no"
        )
        (folder / "entry_points.txt").write_text(UNTIDY)
        monkeypatch.syspath_prepend(folder.parent)
    monkeypatch.syspath_prepend(tmp_path / "absent")

    found = {(f"ngstore.{x.group}", x.name): x for x in entry_points.installed()}
    groups = [group for group in metadata.entry_points().groups if group.startswith("ngstore.")]
    assert {key: (x.module, ".".join(x.attributes), x.package, x.version) for key, x in found.items()} == {
        (group, x.name): (x.module, x.attr or "", x.dist.name, x.dist.version)
        for group in groups
        for x in metadata.entry_points(group=group)
    }
    spaced = found["ngstore.measures", "spaced"]
    assert (spaced.load(), spaced.version) == ("join", "2.0")
