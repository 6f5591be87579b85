import sys

import pytest

from navmesh.study import run_study


@pytest.mark.skipif(sys.platform == "win32", reason="a name on Windows cannot hold < or >")
def test_a_levels_name_stays_text(tmp_path):
    file = tmp_path / "<b>_$5_$10.wkt"
    file.write_text("POLYGON((0 0,30 0,30 30,0 30,0 0),(10 5,12 5,12 25,10 25,10 5))")
    page = run_study([file], only=["funnel", "detours", "grids"]).to_html()
    assert "&lt;b&gt;_$5_$10" in page and "<b>_" not in page
