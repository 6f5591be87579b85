# The public names. __init__.py reads this file, and imports each on first use.

from .animation import Explanation as Explanation
from .animation import explain as explain
from .experiments.finding import Finding as Finding
from .moving.walking import Walk as Walk
from .moving.walking import walk as walk
from .report import Report as Report
from .report import run_study as run_study
from .searches.grid import GridSearch as GridSearch
from .searches.results import GridPath as GridPath
from .searches.results import SearchResult as SearchResult
from .searches.results import Step as Step
from .searches.results import Trace as Trace
from .searches.results import TrianglePath as TrianglePath
from .searches.triangles import TriangleSearch as TriangleSearch
