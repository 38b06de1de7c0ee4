"""The types that `Store` returns, with a module for each topic. They can all be imported from `ngstore`."""

from ngstore.results.answers import *  # noqa: F403
from ngstore.results.contents import *  # noqa: F403
from ngstore.results.live import *  # noqa: F403
from ngstore.results.models import *  # noqa: F403
from ngstore.results.reports import *  # noqa: F403
from ngstore.results.research import *  # noqa: F403
from ngstore.results.runs import *  # noqa: F403
from ngstore.results.updates import *  # noqa: F403
