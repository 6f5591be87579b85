"""CSV tables of starts and goals."""

import pytest

import navmesh as nm
from navmesh.formats.queries import read_queries
from tests.formats import samples


@pytest.mark.parametrize(
    "text",
    [
        samples.QUERIES,
        samples.QUERIES.upper().replace("\n", "\r"),
        samples.QUERIES.replace(",", "\t").encode("utf-16"),
        "1,5,9.5,5\n\n0.25,1,2,3",
        "  1 5   9.5 5\n# a note\n0.25 1 2 3\n",
        "sep=;\nPatrols, March;;;\n;;;\nStart X;Start Y;Goal X;Goal Y\n1;5;9,5;5\n0,25;1;2;3\n;;;\n",
        "Wege für März\n1;5;9,5;5\n0,25;1;2;3\n".encode("latin-1"),
        'to_x,to_y,note,from_x (m),from_y (m)\n"9,5",5,"a; b",1,5\n2,3,,"0,25",1\n',
        "x1,x2,y1,y2,\n1,9.5,5,5,\n0.25,2,1,3,\n",
    ],
    ids=range(9),
)
def test_tables_as_people_save_them(write, text):
    queries = read_queries(write("q.csv", text), 2)
    assert queries.starts.tolist() == [[1, 5], [0.25, 1]]
    assert queries.goals.tolist() == [[9.5, 5], [2, 3]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,5,9,5\n0,25,1,2,3\n", "line 2: the row has 5 values"),
        (samples.QUERIES.replace("9.5", "9,5"), "line 2: the row has 6 values"),
        (samples.QUERIES.replace("9.5", ""), "line 2: expected a number"),
        (samples.QUERIES.replace("first", '"first'), "line 2: a quotation mark"),
        ("1,five,9,5\n1,2,3,4\n", "line 1: expected a number, not 'five'"),
        ("1;2;3;4\n1.234;2;3,5;4\n", "line 2: '3,5' has a comma"),
        ('1,2,3,4\n"1,234",2,3,4\n', "line 2: the comma in '1,234'"),
        (samples.QUERIES + "Total,1.25,6,11.5,8", "line 4: the last row"),
        ("p,q,r,s\n1,2,3,4\n", "line 1: .* needs the header start_x,start_y"),
        ("1,2,3,4,5,6\n", "line 1: this 2D mesh"),
        ("x1,y1,z1,x2,y2,z2\n1,2,3,4,5,6\n", "line 1: the table has z columns"),
    ],
    ids=range(11),
)
def test_ambiguous_tables_name_the_line(write, text, message):
    with pytest.raises(nm.FileFormatError, match=f"q.csv, {message}"):
        read_queries(write("q.csv", text), 2)
