import pytest

PLAIN = 'id,name,price,day\n1,Café,1234.5,2024-01-31\n2,"a, ""b""",0.25,2024-02-01\n'
GERMAN = 'id;name;price;day\r\n1;Café;1.234,50;31.01.2024\r\n2;"a, ""b""";0,25;01.02.2024\r\n'


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(PLAIN, id="plain"),
        pytest.param(PLAIN.encode("utf-8-sig"), id="mark"),
        pytest.param(PLAIN.replace("\n", "\r"), id="old-mac"),
        pytest.param(GERMAN.encode("cp1252"), id="german-excel"),
        pytest.param(GERMAN.replace(";", "\t").encode("utf-16"), id="unicode-text"),
        pytest.param(f",,,Sale\n{PLAIN}", id="grouped-headings"),
        pytest.param(f"{PLAIN}Total,,1234.75,\n", id="total"),
        pytest.param(PLAIN.replace("\n1,", "\n1.0,"), id="data-frame"),
        pytest.param(f"sep=;\r\n{GERMAN}", id="sep"),
        pytest.param(f"Products,,,\n,,,\n{PLAIN},,,\n\n", id="title"),
        pytest.param(PLAIN.replace("\n", ",,\n"), id="empty-columns"),
        pytest.param(PLAIN.replace(",", ", ").replace("a,  ", "a, "), id="typed"),
        pytest.param(
            'id,name,price,day\n1,Café,"1,234.50",1/31/2024\n2,"a, ""b""",0.25,2/1/2024', id="us"
        ),
    ],
)
def test_files_as_people_save_them_give_one_table(compiler, content):
    compiler.files(t=content)
    assert compiler.types("t") == {"id": "INTEGER", "name": "TEXT", "price": "REAL", "day": "DATE"}
    assert compiler.rows("SELECT * FROM t") == [
        (1, "Café", 1234.5, "2024-01-31"),
        (2, 'a, "b"', 0.25, "2024-02-01"),
    ]


def test_a_columns_type_fits_all_its_values(compiler):
    cases = {
        "agent": (["007", "12"], "TEXT", ["007", "12"]),
        "BillingPostalCode": (["70174", "10115"], "TEXT", ["70174", "10115"]),
        "mobile": (["+4930123", "1"], "TEXT", ["+4930123", "1"]),
        "card": (["1" * 20, "1"], "TEXT", ["1" * 20, "1"]),
        "lot": (["12E3", "1"], "TEXT", ["12E3", "1"]),
        "country": (["NA", " NO "], "TEXT", ["NA", " NO "]),
        "note": (["a\r\nb", ""], "TEXT", ["a\r\nb", None]),
        "stock": (["-3", "NA"], "INTEGER", [-3, None]),
        "people": (["1,200", "7"], "INTEGER", [1200, 7]),
        "weight": (["1.250", "2E-03"], "REAL", [1.25, 0.002]),
        "active": (["TRUE", "false"], "BOOLEAN", [1, 0]),
        "due": (["2024-02-30", "2024-01-01"], "TEXT", ["2024-02-30", "2024-01-01"]),
        "born": (["5-Jan-2024", ""], "DATE", ["2024-01-05", None]),
        "seen": (
            ["2024-03-01T01:00:00.50+02:00", "2024-03-01"],
            "DATETIME",
            ["2024-02-29 23:00:00.5", "2024-03-01 00:00:00"],
        ),
        "paid": (["1/31/2024 12:05 AM", ""], "DATETIME", ["2024-01-31 00:05:00", None]),
        "sent": (["1/2/2024", ""], "DATE", ["2024-01-02", None]),  # as "paid" has it
    }
    rows = [cases, *zip(*(cells for cells, _, _ in cases.values()), strict=True)]
    compiler.files(t="\n".join(",".join(f'"{cell}"' for cell in row) for row in rows))
    columns = map(list, zip(*compiler.rows("SELECT * FROM t"), strict=True))
    found = dict(zip(cases, zip(compiler.types("t").values(), columns, strict=True), strict=True))
    assert found == {name: (type, values) for name, (_, type, values) in cases.items()}


def test_the_last_row_has_a_say_in_the_type_and_the_encoding(compiler):
    rows = "".join(f"{n},{n},x\n" for n in range(1, 5000))
    done = compiler.files(t=f"a,b,c\n{rows}007,unknown,Crème brûlée\n".encode("cp1252"))
    assert compiler.rows("SELECT * FROM t LIMIT 2 OFFSET 4998") == [
        ("4999", "4999", "x"),
        ("007", "unknown", "Crème brûlée"),
    ]
    assert "b is kept as text because of 'unknown'" in done.err and "a is kept" not in done.err


def test_what_can_be_read_two_ways_stays_text(compiler):
    done = compiler.files(t="day;amount\n01/02/2024;1.234\n")
    assert compiler.rows("SELECT * FROM t") == [("01/02/2024", "1.234")]
    assert "the day first or the month first" in done.err and "a decimal comma" in done.err


def test_a_firm_called_total_is_data(compiler):
    compiler.files(t="firm,country,staff\nTotal,France,\nTotal,,9\n")
    assert compiler.rows("SELECT * FROM t") == [("Total", "France", None)]


def test_every_column_gets_a_name(compiler):
    compiler.files(t=",name,Name\n0,a,b\n", empty="a,b\n", one="city\nRome; Italy\nOslo\nBern\n")
    assert list(compiler.types("t")) == ["column_1", "name", "Name_2"]
    assert compiler.types("empty") == {"a": "TEXT", "b": "TEXT"}
    assert compiler.rows("SELECT city FROM one LIMIT 1") == [("Rome; Italy",)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,2\n3,4,5\n6,7\n", "row 3 has 3 cells under 2 headings"),
        ('a,b\n1,"x\n2,y\n', "row 2: unexpected end"),
        ("1,x\n2,y\n", "Put a row of column names above it"),
        ("\n", "holds no table"),
    ],
)
def test_a_bad_file_is_named_with_the_fix(compiler, content, message):
    assert message in compiler(compiler.write(t=content), status=2).err


def test_keys_are_those_that_names_suggest_and_rows_prove(compiler):
    done = compiler.files(
        categories="id,parent_id\n1,\n2,1\n",
        Employee="EmployeeId,ReportsTo\n1,\n2,1\n",
        countries="code,name\nNO,Norway\n",
        dim_products="sku,category_id,country\n007,1.0,NO\n12,,NO\n",
        orders="order_no,seller_employee_id,category_id,rep_id,manager_id\n1,2,9,1,1\n2,2,1,1,1\n",
        order_lines="order_no,sku,employees\n1,12,1\n2,12,1\n",
        visits="id\n1\n1\n",
    )
    assert compiler.declared_keys() == {
        *("categories.id", "categories.parent_id -> categories.id", "countries.code"),
        *("Employee.EmployeeId", "Employee.ReportsTo -> Employee.EmployeeId"),
        *("dim_products.sku", "dim_products.category_id -> categories.id"),
        "dim_products.country -> countries.code",
        *("orders.order_no", "orders.seller_employee_id -> Employee.EmployeeId"),
        *("order_lines.order_no", "order_lines.order_no -> orders.order_no"),
        *("order_lines.sku", "order_lines.sku -> dim_products.sku"),
    }
    assert compiler.rows("PRAGMA foreign_key_check") == []
    assert compiler.rows("SELECT sku FROM order_lines LIMIT 1") == [("12",)]
    for line in ("key order_no + sku", "visits: no key", "1 of its 2 values are not in categories"):
        assert line in done.err
