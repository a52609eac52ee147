import itertools
import random

import pytest

from gridmark.base.errors import InputError
from gridmark.config.text_files import decoded
from gridmark.workloads.gemm import Gemm

CLEAN = "set,m,n,k,a_t\ntrain,1760,16,32,0\nserve,7,8,9,1\ntrain,4,5,6,1\n"
TRAINING = [Gemm(m=1760, n=16, k=32), Gemm(m=4, n=5, k=6, a_t=True)]


def cases(project, text, where=None, **keys):
    (project.folder / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    project.suite(["numpy"], "t.csv", where=where, **keys)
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
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", ",\n").replace("a_t,", "a_t"),
        CLEAN + ",,,,\n" * 300_000,
        "# sizes, m, k, n, a_t, b_t\n" + CLEAN,
        "Sizes, m, k, n, a_t\n" + CLEAN,
        "# " + CLEAN,
        CLEAN + "# train,1,2,3,0\n#no more\n",
        CLEAN + "Total,1771,29,47,2\n",
        "".join(f"{number or '#'},{line}\n" for number, line in enumerate(CLEAN.splitlines())),
        CLEAN.replace("a_t", "a_t,Layer name,Time (ms),unused").replace(",0\n", ",0,first,0.5,\n"),
    ],
    ids=itertools.count(),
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
        (CLEAN.replace("1760", "1,760"), {}, "line 2: the row does not fit the header, and 1,760 is read as two"),
        ("m,n,k,note\n1,760,16,32\n", {}, "line 2: the row does not fit the header, and 1,760"),
        ("m,n,k,set\n8,8,8,a\n1,024,16,32\n", {}, "line 3: the row does not fit the header, and 1,024"),
        ("m,n,k,batch\n8,8,8,\n1,760,16,32,\n", {}, "line 3: the row does not fit the header, and 1,760"),
        ("m,n,k,beta,note\n8,8,8,1\n8,8,8,0,5\n", {}, "line 3: the row does not fit the header, and 0,5"),
        (CLEAN.replace(",0\n", ",0,7\n"), {}, "line 2: 6 cells, but the header has 5"),
        ("m,n,k\n8,8,8\n#N/A,8,8\n", {}, "line 3, column m: the spreadsheet has left the error #N/A"),
        ("m,n,k\n8,8,8\n####,8,8\n", {}, "line 3, column m: expected a whole number"),
        (CLEAN + "#train,1,2,3,0\n", {}, "line 5: '#train' could start a comment or be a label"),
        ("id,m,n,k\n1,8,8,8\n#2,9,9,9\n", {}, "line 3: '#2' could start a comment or be a label"),
        (CLEAN + ",1771,29,47,\n", {}, "line 5: the row '' may sum up the rows above"),
        (CLEAN + "Average,590,10,16,1\n", {}, "line 5: the row 'Average' may sum up the rows above"),
        ("m,n,k\n8,8,8\n\nm,n,k,batch\n9,9,9,2\n", {}, "line 4: 4 cells, but the header has 3"),
        ("m,,n,k\n8,2,8,8\n", {}, "column 2 has values but no name"),
        (CLEAN.replace("a_t", "op"), {}, "unknown column 'op'"),
        ("m,n,k\n" + "8,8,8\n" * 200_000, {}, "more lines than the limit of 200,000"),
        (CLEAN.replace(",32,0", ",32"), {}, "line 2: the row ends before column a_t"),
        (CLEAN.replace("serve", '"serve'), {}, "line 3: a quotation mark is not closed"),
        (CLEAN.replace("a_t", "transA"), {}, "line 1: unknown column 'transA'; the nearest is 'a_t'"),
        (CLEAN.replace("a_t", "m"), {}, "two columns named 'm'"),
        (CLEAN.replace(",k,", ",id,"), {}, "'k' is missing"),
        (b"PK\3\4\0\0\x81 a workbook", {}, "this is not a text file"),
        ("", {}, "found no header"),
        ("m,n,k\n", {}, "no rows"),
        (CLEAN, {"set": "trian"}, "unknown set 'trian'; the nearest is 'train'"),
        (CLEAN, {"sets": "train"}, "unknown column 'sets'; the nearest is 'set'"),
        (CLEAN, {"m": 3}, "no row of t.csv matches"),
    ],
    ids=itertools.count(),
)
def test_a_broken_table_is_refused_with_its_place(project, text, where, message):
    with pytest.raises(InputError) as error:
        cases(project, text, where)
    assert message in str(error.value)


@pytest.mark.parametrize("label", ["#1", "# 1", "#N/A", "#REF!", '"#train"', "sum"])
def test_a_row_is_kept_whatever_its_label(project, label):
    assert len(cases(project, CLEAN.replace("serve", label))) == 3


@pytest.mark.parametrize(
    "text",
    [
        "m,n,k,batch\n64,128,256,1,\n8,8,8,1,\n",
        "m,n,k,note\n64,128,256,big\n8,8,8\n",
        "m,n,k,id\n64,128,256,1\n8,8,8,2\n",
    ],
)
def test_three_digits_after_a_comma_are_usually_just_the_next_size(project, text):
    assert [case.sizes for case in cases(project, text)] == [(64, 128, 256), (8, 8, 8)]


@pytest.mark.parametrize(
    ("column", "meant"), [("padding", "pad_"), ("Vertical Stride", "stride_h"), ("Horizontal Stride", "stride_w")]
)
def test_an_unknown_column_is_refused_unless_the_suite_ignores_it(project, column, meant):
    text = f"c,h,w,k,filter_h,filter_w,{column}\n1,8,8,1,3,3,2\n"
    with pytest.raises(InputError, match=f"unknown column '{column}'; the nearest is '{meant}.*ignore_columns"):
        cases(project, text, workload="conv2d")
    assert len(cases(project, text, workload="conv2d", ignore_columns=[column])) == 1


def test_text_is_read_as_it_was_saved():
    rng = random.Random(6)
    for _ in range(300):
        encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
        words = ["café", "Größe", "µs", "€", "½", "José", "í", *([] if encoding == "cp1252" else ["卷积", "→", "😀"])]
        text = "set,m\n" + "".join(f"{word},8,,,\n" for word in rng.choices(words, k=rng.choice([1, 2, 99])))
        assert decoded(text.encode(encoding)) == text


def test_random_tables_give_their_shapes_or_are_refused(project):
    """Whatever the layout, a clean table is read, and one with an unquoted thousands comma is never misread."""
    rng = random.Random(18)
    for _ in range(150):
        shapes = list({tuple(rng.choices([7, 64, 128, 256, 1024, 1760], k=3)) for _ in range(rng.randint(1, 4))})
        notes, end, is_grouped = rng.choice([[], ["note"]]), rng.choice(["", ","]), rng.random() < 0.5
        rows = [[*(f"{size:,}" if is_grouped else str(size) for size in shape)] for shape in shapes]
        rows = [row + rng.choice([[], [""], ["big"]] if notes else [[]]) for row in rows]
        text = ",".join(["m", "n", "k", *notes]) + "\n" + "".join(",".join(row) + end + "\n" for row in rows)
        try:
            assert [case.sizes for case in cases(project, text)] == shapes, text
        except InputError:
            assert is_grouped and max(map(max, shapes)) > 999, text
