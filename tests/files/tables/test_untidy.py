"""Tables as people save them: the right figure, and a note for whatever was assumed."""

from pathlib import Path

import pytest

from react_cli import ToolError
from react_cli.messages import split_notes
from react_cli.tools.builtin.data import query_data


def ask(lines, sql):
    """The rows of the result, and its notes. In `lines`, " / " is a line break."""
    data = lines if isinstance(lines, bytes) else lines.replace(" / ", "\n").encode()
    Path("t.csv").write_bytes(data)
    text, notes = split_notes(query_data("t.csv", sql if "FROM" in sql else f"SELECT {sql} FROM t"))
    return " / ".join(text.splitlines()[1:]), " ".join(notes)


# fmt: off
LINES = [
    ("101,Tove,62.5 / 102,Remi,58 / 103,Suki,71", "count(*), sum(column3)", "3,191.5", "no header"),
    ("a@x.example / b@y.example", "count(*)", "2", "no header"),
    ("Ann,Sales / Bo,Sales / Cy,IT", "count(*)", "3", "no header"),
    ("Ann,London / Bo,Paris", "count(*)", "1", "'Ann, London') was taken as the header"),
    ("name,city / Ann,London / Bo,Paris", "count(*)", "2", ""),
    ("Country,2020,2021 / A,1500,1600 / B,20,30", 'sum("2021")', "1630", "taken as the header"),
    ("Runner,5km,10km / A,21,44 / B,25,52", 'sum("5km")', "46", "taken as the header"),
    ("line,takings / Coffee,210 / Cake,95 / Soup,60 / Total for June,365", "sum(takings)", "365", "Total for June"),
    ("i,n / a,10 / b,20 / c,40 / ,70", "sum(n)", "70", "total of other rows: line 5"),
    ("i,n,m / a,10,30 / b,20,1 / Yhteensä,30,31", "sum(n)", "30", "Yhteensä"),
    ("i,n / Total,70 / a,10 / b,20 / c,40", "sum(n)", "70", "total of other rows: line 2"),
    ("i,n / a,10 / b,20 / Total,30 / Average,15", "sum(n)", "30", "Average"),
    ("r,i,n / N,a,10 / N,b,20 / N,Subtotal,30 / S,c,5 / S,d,6 / S,Subtotal,11 / Grand total,,41 /  / Source: ONS", "count(*), sum(n)", "4,41", "Source: ONS"),
    ("co,n / Shell,50 / Total,30 / BP,40", "sum(n)", "120", "Counted as data"),
    ("film,n,tag / Up,50,x / Heat,60,y / Total Recall,30,", "sum(n)", "140", "Counted as data"),
    ("i,n / a,10 / b,20 / c,30 / d,60", "sum(n)", "120", "equals the sum"),
    ("film,n,tag / Up,80,x / Heat,60,y / Total Recall,261,", "sum(n)", "401", "Counted as data"),
    ("film,year,n / Up,1979,80 / Heat,1975,181 / Total Recall,1990,261", "sum(n)", "522", "Counted as data"),
    ("film,n / Up,7.5 / Heat,7.7 / Mean Girls,7.6 / Big,7.3", "count(*)", "4", ""),
    ("co,n / BP,180 / Eni,90 / Total,200", "sum(n)", "470", "Counted as data"),
    ("i,n / a,180 / b,90 / Total,265", "sum(n)", "270", "total of other rows"),
    ("i,n,size / Shirt,20,M / Cap,10,L / Overall,45,XL", "sum(n)", "75", "Counted as data"),
    ("day,kind,n / 2024-04-08,Partial,268 / 2023-10-14,Annular,317 / 2017-08-21,Total,", "count(*)", "3", "Counted as data"),
    ("plan,n,m / Basic,25,250 / Plus,50,500 / Pro,75,750", "count(*)", "3", ""),
    ("day,n,m / 2024-01-01,110,50 / 2024-01-02,200,70 / 2024-01-03,310,120", "count(*)", "3", "equals the sum"),
    ("i,n,m / a,12,30 / b,20,1 / Kokku,32,31", "sum(n)", "32", "Kokku"),
    ("i,n / Rent,500 / Food,200 / Totalt,700", "sum(n)", "700", "Totalt"),
    ("i,n / Rent,500 / Food,200 / Both,700", "count(*)", "3", "equals the sum"),
    ("i,q,p,n / Nut,2,3,6 / Bolt,1,4,4 / ,,Subtotal,10 / ,,VAT,2 / ,,Total,12", "sum(p), sum(n)", "7,10", "VAT"),
    ("task,n,who / Paint,3,Ann / Sand,2,Bo / Order the new front door,,", "count(*)", "3", "may be a note"),
    ("i,n / a,3 / b,2 / All the figures above are only estimates,", "count(*)", "2", "Set aside"),
    ("name,q1,q2 / Ann,TBD,TBC / Bo,5,6 / Cy,7,8", "count(*)", "3", ""),
    ("name,q1,q2 / Ann,<5,<10 / Bo,5,6 / Cy,7,8", "count(*)", "3", ""),
    ("site,t,p / Units,°C,bar / Bo,5,6 / Cy,7,8", "sum(t)", "12", "bar"),
    ("who,2021,2022 / N,2010,1999 / S,1950,2020", "count(*)", "2", ""),
    ("task / Buy milk, eggs / Call Bo, Cy / Pay rent", "count(task)", "3", ""),
    ("i,n / a,-10 / b,10 / Total,0", "count(*)", "2", "total of other rows"),
    ("i,n,cur / a,50,GBP / b,70,GBP / Total,125,GBP", "sum(n)", "120", "total of other rows"),
    ("year,i,n / 2023,a,50 / 2023,b,70 / 2023,Total for year,120", "sum(n)", "120", "total of other rows"),
    ("i,n / a,10 / b,25 / Average,18", "count(*)", "2", "Average"),
    ("i,n / a,10 / b,25 / c,4 / Total,39 / Mean,13 / Max,25", "sum(n)", "39", "Max"),
    ("i,n / a,10 / b,25 / c,40 /  / Count,3 / Min,10", "count(*), sum(n)", "3,75", "average of the rows above: line 6"),
    ("i,n / a,10 / b,25 / c,40 /  / Tiedot / Määrä,3 / Summa,75 / Keskiarvo,25 / Hajonta,15 / Lähde: THL", "count(*)", "3", "Hajonta"),
    ("i;n;m / a;1,5;7 / b;2,25;9 / c;4;2 /  / Kleinste;1,5;2 / Größte;4;9", "sum(n)", "7.75", "Größte"),
    ("i,who,n / a,Ann,10 / b,Bo,25 / c,Cy,41 /  / Anzahl,,3", "sum(n)", "76", "Anzahl"),
    ("i,n / a,10 / b,25 / c,41 / Total,76 / Antal,3", "sum(n)", "76", "Antal"),
    ("i,n / a,10 / b,25 /  / c,41 / d,7 /  / Nombre,4 / Moyenne,20.8", "sum(n)", "83", "Moyenne"),
    ("i,n / a,10 / b,25 / c,41 /  / Min,10", "count(*)", "4", "stands apart like a summary: line 6"),
    ("i,n / a,10 / b,25 / c,41 /  / Range,31 / Target,100", "count(*)", "5", "stands apart"),
    ("i,n / a,1200 / b,255 / c,4100 /  / Count,3", "sum(n)", "5555", "average of the rows above: line 6"),
    ("who,n / Ann,1 / Bo,0 / Cy,1 /  / Di,0 / Ed,1 / Flo,1", "count(*)", "6", ""),
    ("i,n / a,100 / b,250 / c,400 /  / d,400", "count(*)", "4", "stands apart"),
    ("team,n / N,1 / N,5 / S,3 /  / N,1 / S,5 / S,3", "count(*)", "6", ""),
    ("i,n / a,1 / b,5 /  / c,4 / d,9 /  / e,2 / f,6", "count(*)", "6", ""),
    ("who,n / Ann,10 / Bo,25 / Max,25", "sum(n)", "60", ""),
    ("i,n / a,10 / b,25 /  / Total,35 / VAT 20%,7 / Total due,42", "sum(n)", "35", "VAT"),
    ("id,n,m / X1,10,30 / X2,25,40 / X3,35,70", "count(*)", "3", "equals the sum"),
    ("pump,flow / (name),(l/min) / P1,90 / P2,450", "max(flow)", "450", "l/min"),
    ("name,age,pay / ,-,$ / Ann,3,4 / Bo,5,6", "count(*), sum(pay)", "2,10", "line 2"),
    ("tool,qty,shelf,state / saw,2 / awl,6 / file,4,S3,worn / vice,1 / rasp,5", "sum(qty)", "18", "fewer cells"),
    ("singer,fee,, / Ada,5,, / Ben,6,, / Cal,7,late,Feb / Dot,8,, / Eli,9,late,Apr / Flo,4,,", "count(*), count(column4)", "6,2", ""),
    ('ref,kg,memo / p1,3,fine / p2,5,"this side up / p3,8,fine / p4,9,fine / p5,2,fine', "sum(kg)", "27", "never closes"),
    ('ref,kg,memo / p1,3," / p2,5," / p3,8,fine', "count(*)", "2", "join the lines"),
    ('a,n / "say \\"hi\\", ok",1 / "x" ,2', "sum(n), min(a)", '3,"say ""hi"", ok"', ""),
    ("a,n,memo / x,1,200, / y,3,ok / z,4,ok", "count(*)", "3", "may be shifted"),
    ("# gauge 7, north pier / hour,cm / 1,80 / 2,95", "count(*), sum(cm)", "2,175", "gauge 7"),
    ("#,colour / 1,#ff0000 / 2,#00ff00", 'sum("#")', "3", ""),
    ("Report,Sales / Exported,2024-01-01 /  / item,n / a,1 / b,2", "sum(n)", "3", "Exported"),
    ("Sales report, June / item,n / a,1 / b,2", "sum(n)", "3", "Sales report"),
    ("region,2024,,2025, / ,Q1,Q2,Q1,Q2 / N,1,2,3,4 / S,5,6,7,8", 'max(region), sum("2025 Q2")', "S,12", "joined"),
    ("a,n / x,1 / a,n / y,2", "sum(n)", "3", "line 3"),
    ("a,n,m / x,1,2 / y,3,4 /  / Costs / k,v,w / p,5,6", "SELECT sum(n), (SELECT sum(v) FROM t_2) FROM t", "4,5", "Another table"),
    ("| a | n | / |---|---| / | x | 1 | / | y | 2 |", "sum(n)", "3", "line 2"),
    ("Date:,2024-01-01 / Owner:,Ann / item,n / a,1 / b,3", "sum(n)", "4", "Owner"),
    ("a,n / x,1 / y,2 / End of report", "count(*)", "2", "End of report"),
    ("Jan /  / i,n / a,1 / b,2 /  / Feb /  / i,n / a,3 / b,4", "count(*)", "4", "'Feb'"),
    ("name,,,n / a,7,2,3 / b,4,5,6", "sum(n)", "9", ""),
    ("price / 1,5 / 2,25", "sum(price)", "3.75", ""),
    ("a,n\r\r\nx,1\r\r\ny,2\r\r\n", "sum(n)", "3", ""),
    ("c,n\nMálaga,1\nMálaga,2\nO".encode() + b"\x92Hare,3\n", "count(*) FILTER (c = 'Málaga')", "2", "1 byte"),
    ("who,n\nIrène,1\nMichèle,2\n".encode("cp1252"), "min(who)", "Irène", "Windows-1252"),
]
VALUES = [
    ("870 / .. / 1240", "max(v)", "1240", "'..' was read as empty"),
    ("870 / n.a. / 1240", "max(v)", "1240", "'n.a.'"),
    ("0.10 / 0.20 / -0.30", "sum(v)", "0", ""),
    ("1000000.10 / -1000000.00", "sum(v), sum(v) = 0.1", "0.1,true", ""),
    ("0.01 / 0.02", "median(v), avg(v)", "0.015,0.015", ""),
    ("0.01 / 0.02", "percentile_cont(0.5) WITHIN GROUP (ORDER BY v)", "0.015", ""),
    ("99999999999.99 / 0.25", "sum(v * v) > 0, list(v)", 'true,"[99999999999.99, 0.25]"', ""),
    ("0.123456789 / 1e-12", "sum(v)", "0.123456789001", ""),
    ("4.5 / 4.50 / 3.0", "sum(v)", "12", "read as a number"),
    ("$ 5.00 / $ - / $ (2.00)", "sum(v)", "3", "'$ -' was read as empty"),
    ("12a / 14a", "min(v)", "12a", ""),
    ("5 Jan 2024 / 1st March 2023 / August 22nd, 2024", "min(v), max(v)", "2023-03-01,2024-08-22", ""),
    ("8 / 040 / 250", "max(v_number)", "250", "'040'"),
    ("17/04/2025 / 09/12/2024 / lost / 14/08/2025 / 02/09/2025", "count(*) FILTER (v_date >= '2025-01-01')", "3", "'lost'"),
    ("23/07/58 / 14/02/91", "min(v)", "1958-07-23", "two-digit years"),
    ("2025-05-01T22:00:00-07:00 / 2025-05-02T02:00:00+00:00", "arg_min(k, v), min(v_text)", "b,2025-05-01T22:00:00-07:00", "UTC"),
    ("1/31/2020 1:05 PM / 2/3/2020", "min(v)", "2020-01-31 13:05:00", ""),
    ("Sept 3, 2020 / March 14, 2021", "min(v)", "2020-09-03", ""),
    ("01/02/2024 / 03/04/2024", "max(v_dmy), max(v_mdy)", "2024-04-03,2024-03-04", "day first or month first"),
    ("2.1 / 2.10 / 2.9", "count(DISTINCT v), arg_max(v, v_parts)", "3,2.10", "version"),
    ("1.2.10 / 1.3.12", "min(v)", "1.2.10", ""),
    ("2.5 / 3.20 / 7", "sum(v)", "12.7", "'3.20' was read as a number"),
    ("qT7z / Qt7Z", "count(DISTINCT v)", "2", ""),
    ("Oslo / OSLO", "count(DISTINCT v), count(DISTINCT v_text)", "1,2", "count as the same"),
    ("6'1 / 5'11", "max(v)", "6'1", ""),
    ("Jan 2024 / Feb 2024", "max(v)", "Jan 2024", "not by time"),
    ("9:30 / 10:15", "max(v)", "9:30", "sorted as text"),
    ("2.750 / 14.000 / 600", "sum(v_thousands), sum(v_decimal)", "17350,616.75", "two ways"),
    ("$1,200.50 / ($30.00) / -$5 / 7", "sum(v)", "1172.5", "in $"),
    ("12% / 7.5%", "sum(v)", "19.5", "in %"),
    ("1 234,5 / 12- / −3", "sum(v)", "1219.5", "'12-' was read as negative"),
    ("+44 20 7946 0958 / +15551234567", "last(v)", "+15551234567", ""),
    ("12345678901234567890 / 12345678901234567891", "count(DISTINCT v)", "2", ""),
    ("9007199254740993 / 1", "max(v)", "9007199254740993", ""),
    ("1E5 / 2E3", "min(v)", "1E5", ""),
    ("192.168.100.200 / 192.168.100.201", "max(v)", "192.168.100.201", ""),
]
REFUSED = [
    ("8 / 040 / 250", "max(v)", "'040'.*v_number"),
    ("8 / 040 / 250", "SELECT v AS w FROM t ORDER BY w DESC LIMIT 1", "v_number"),
    ("8 / 040 / 250", "rank() OVER (ORDER BY v)", "v_number"),
    ("17/04/2025 / 09/12/2024 / lost", "count(*) FILTER (v >= '2025-01-01')", "'lost'.*v_date"),
    ("2020-02-30 / 2020-01-01 / 2020-01-02", "max(v)", "2020-02-30"),
    ("£40 / $15 / ¥900", "sum(v)", "units differ"),
    ("2024-01-05 / 2024-02-02", "v LIKE '2024-01%'", "LIKE takes text"),
    ("12 kg / 500 g", "max(v)", "units differ"),
    ("soon / soon / soon / 3", "max(v)", "'soon'"),
    ("50% / 0.5", "sum(v)", "units differ"),
    ("2.750 / 14.000 / 600", "sum(v)", "two ways"),
]
# fmt: on


def column(values):
    rows = (f"{chr(97 + n)}\t{value}\t{n}" for n, value in enumerate(values.split(" / ")))
    return " / ".join(["k\tv\tn", *rows])


@pytest.mark.parametrize(
    ("lines", "sql", "right", "said"), LINES + [(column(v), *rest) for v, *rest in VALUES]
)
def test_the_figure_is_right_and_what_was_assumed_is_said(lines, sql, right, said):
    found, notes = ask(lines, sql)
    assert found == right
    assert said in notes if said else notes == ""


@pytest.mark.parametrize(("values", "sql", "said"), REFUSED)
def test_a_query_that_would_mislead_is_refused_with_the_way_on(values, sql, said):
    with pytest.raises(ToolError, match=said):
        ask(column(values), sql)


@pytest.mark.parametrize("last", ["y,3", "y,3,400"])
def test_a_row_with_too_many_cells_is_named(last):
    with pytest.raises(ToolError, match=r"line 2 \('x, 1, 200'\) has more cells"):
        ask(f"a,n / x,1,200 / {last}", "sum(n)")


def test_one_column_settles_how_another_is_read():
    lines = "a;b;c;d / 01/02/2020;25/02/2020;1.234;0,5 / 03/04/2020;01/01/2020;2.500;1"
    found, notes = ask(lines, "max(a), sum(c)")
    assert found == "2020-04-03,3734" and "day first" in notes and "read as 1234" in notes
