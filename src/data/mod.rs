//! Tables from CSV, TSV and JSON files, as spreadsheets save them. Every row has a cell for each column, and a cell is
//! only ever a value.

mod delimited;
mod json;
mod numbers;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Result;
use crate::snapshot::shareable;
use crate::value::{Text, Value};

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Table {
    pub columns: Vec<Text>,
    pub rows: Vec<Vec<Value>>,
}

shareable!(Table);

impl Table {
    /// The memory that a table may take for each byte of its file.
    pub const BYTES_PER_BYTE: u64 = 64;

    /// A problem has the byte range of its line or cell.
    pub fn parse(text: &str) -> Result<Self> {
        let start = text.trim_start();
        let is_json =
            start.starts_with('{') || start.strip_prefix('[').is_some_and(|it| it.trim_start().starts_with(['{', ']']));
        if is_json { json::parse(text) } else { delimited::parse(text) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The table as text, with `'` before each cell that is text.
    fn shown(text: &str) -> String {
        let table = Table::parse(text).unwrap_or_else(|problem| panic!("{text:?}: {problem}"));
        let cell = |cell: &Value| if let Value::Text(text) = cell { format!("'{text}") } else { cell.to_string() };
        let rows = table.rows.iter().map(|row| row.iter().map(cell).collect::<Vec<_>>().join("|"));
        [table.columns.join("|")].into_iter().chain(rows).collect::<Vec<_>>().join(" / ")
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        for text in [
            "word,gap\n\"a, b\",1.5\nc,2\n",
            "word;gap\na, b;1,5\nc;2",
            "word\tgap\na, b\t1,5\nc\t2\n",
            "word,gap\n\"a, b\",\"1,5\"\nc,2\n",
            "sep=;\nword;gap\na, b;1,5\nc;2",
            "Study 1, pilot;;\n;;\n word ; gap ;\na, b;1,5;\n;;\nc;2;\n\n",
            "Study 1, pilot\n\nword,gap\n\"a, b\",1.5\n\nc,2\n",
            "Study\nword,gap\n\"a, b\",1.5\nc,2\n",
            ";word;gap\n;a, b;1,5\n;c;2",
            r#"[{"word": "a, b", "gap": 1.5}, {"gap": 2, "word": "c"}]"#,
        ] {
            assert_eq!(shown(text), "word|gap / 'a, b|1.5 / 'c|2", "{text:?}");
        }
    }

    #[test]
    fn only_a_whole_column_of_numbers_gives_numbers() {
        assert_eq!(shown("a,b,c,d\n1,1,007,−2\n,x,8,1e3"), "a|b|c|d / 1|'1|'007|-2 / '|'x|'8|1000");
        assert_eq!(shown("gap\n1,5\n2,25"), "gap / 1.5 / 2.25");
        assert_eq!(shown("word\nwell, then\nno\nyes"), "word / 'well, then / 'no / 'yes");
        assert_eq!(shown("a;b\n1.234,5;1,234\n2;2"), "a|b / 1234.5|1.234 / 2|2");
    }

    #[test]
    fn a_fault_names_its_cause_and_its_line() {
        for (text, line, words) in [
            ("a,b\n1,2\n3\n4,5", 3, "has 1 cell, but the header has 2"),
            ("a,b\n1,2\n3,4,5\n6,7", 3, "has 3 cells"),
            ("a,b\n1,2,3\n4,5,6", 2, "has 3 cells"),
            ("a,a\n1,2", 1, "two columns named `a`"),
            ("column3,b,\n1,2,3", 1, "two columns named `column3`"),
            ("a,b\n\"1,234\",x", 2, "may be"),
            ("a;b\n1,5;1.234", 2, "may be"),
            ("a,b\n1,\"x\n2,y", 2, "never closed"),
            ("1,2\n3,4", 1, "no header"),
            ("\n\n", 1, "empty"),
            ("[{\"a\": 1, \"b\": 2},\n {\"a\": 3}]", 2, "lacks the column `b`"),
            ("[{\"a\": 1},\n {\"a\": }]", 2, "expected value"),
        ] {
            let problem = Table::parse(text).err().unwrap_or_else(|| panic!("{text:?} is read"));
            let found = text[..problem.within.clone().unwrap().start].matches('\n').count() + 1;
            assert!(found == line && problem.message.contains(words), "{text:?}: line {found}: {problem}");
        }
    }
}
