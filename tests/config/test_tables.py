import pytest

from gridmark.base.errors import InputError
from gridmark.workloads.gemm import Gemm

CLEAN = "set,m,n,k,a_t\ntrain,1760,16,32,0\nserve,7,8,9,1\ntrain,4,5,6,1\n"
TRAINING = [Gemm(m=1760, n=16, k=32), Gemm(m=4, n=5, k=6, a_t=True)]


def cases(project, text, where):
    (project.folder / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    project.suite(["numpy"], "t.csv", where=where)
    return list(project.studies()[0].cases)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.upper(),
        CLEAN.replace("train", "Train.", 1),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n,,,,,,\n\n"),
        "Shapes for the paper, May,,,\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        CLEAN + CLEAN + "# the end\n",
        CLEAN.replace("1760", '"1,760"'),
        CLEAN.replace("1760", "1760.0"),
        CLEAN.replace("1760", "1.76E+03"),
        CLEAN.replace(",0\n", ",FALSE\n").replace(",1\n", ",TRUE\n"),
        CLEAN.replace(",0\n", ",\n"),
        CLEAN.replace("serve", "café").encode("cp1252"),
    ],
)
def test_a_table_as_people_save_it_gives_the_same_cases(project, text):
    assert cases(project, text, {"set": "train"}) == TRAINING


def test_where_takes_lists_and_parameters(project):
    assert cases(project, CLEAN, {"Set": ["train", "serve"], "m": [4, 1760]}) == TRAINING


@pytest.mark.parametrize(
    ("text", "where", "message"),
    [
        (CLEAN.replace("16", "-16"), {}, "t.csv, line 2, column n: expected a whole number"),
        (CLEAN.replace("16", ""), {}, "t.csv, line 2, column n"),
        (CLEAN.replace("1760", "1.000"), {}, "'1.000' could be 1 or 1000"),
        (CLEAN.replace("1760", "1,760"), {}, "line 2: 6 cells, but the header has 5"),
        (CLEAN.replace(",32,0", ",32"), {}, "line 2: the row ends before column a_t"),
        (CLEAN.replace("serve", '"serve'), {}, "line 3: a quotation mark is not closed"),
        (CLEAN.replace("a_t", "transA"), {}, "line 1: unknown column 'transa'; the nearest is 'a_t'"),
        (CLEAN.replace("a_t", "m"), {}, "two columns named 'm'"),
        (CLEAN.replace(",k,", ",depth,"), {}, "'k' is missing"),
        (CLEAN.encode("utf-16"), {}, "saved as UTF-8"),
        ("", {}, "found no header"),
        ("m,n,k\n", {}, "no rows"),
        (CLEAN, {"set": "trian"}, "unknown set 'trian'; the nearest is 'train'"),
        (CLEAN, {"sets": "train"}, "unknown column 'sets'; the nearest is 'set'"),
        (CLEAN, {"m": 3}, "no row of t.csv matches"),
    ],
)
def test_a_broken_table_is_refused_with_its_place(project, text, where, message):
    with pytest.raises(InputError) as error:
        cases(project, text, where)
    assert message in str(error.value)
