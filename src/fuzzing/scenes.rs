//! XML, and the scenes that are read from it.

use super::{assert_can_be_shown, files_in, low_limits};
use crate::diagnostic::{Report, Severity, SourceFile};
use crate::scene::vocabulary::{ElementSpec, Kind, Need, Tag};
use crate::scene::{Setup, load};
use crate::source;

pub fn xml(bytes: &[u8]) -> bool {
    let mut report = Report::default();
    let document = source::parse(SourceFile::new("a.xml", source::decode(bytes)), &low_limits(), &mut report);
    assert_eq!(document.is_none(), report.has_errors());
    assert_can_be_shown(&report.into_sorted());
    document.is_some()
}

pub fn scene(bytes: &[u8]) -> bool {
    let setup = Setup { files: vec!["a.xml".into()], limits: low_limits(), ..Setup::default() };
    let loaded = load(&setup, files_in(bytes, "a.xml"));
    assert_eq!(loaded.scene.is_none(), loaded.diagnostics.iter().any(|it| it.severity == Severity::Error));
    assert_can_be_shown(&loaded.diagnostics);
    loaded.scene.is_some()
}

/// Most changes to a scene's text only break its XML. Here each byte is a choice from the vocabulary instead.
pub fn vocabulary(bytes: &[u8]) -> bool {
    let mut author = Author { choices: bytes.iter(), xml: String::new() };
    author.element(Tag::Scene.spec(), 0);
    if std::env::var_os("FUZZ_SHOW").is_some() {
        eprintln!("{}", author.xml);
    }
    scene(author.xml.as_bytes())
}

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "1", "0", "2", "3", "4", "7", "0.5", "-1", "90", "360", "255", "65536", "1e-6", "1e-30", "1e15", "-1e15", "1e308",
    "2147483647", "4294967296", "9223372036854775807", "-9223372036854775808", "{#a}", "{$a}", "(rand(0,1))",
];
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "a", "b", "c", "#a", "#b", "a.xml", "a.xml#a", "", " ", "é", "*", "a:b", "a[1]", "a b", "a{#a}", "{$a:b}", "{$1}",
    "root", "true", "false", "forever", "now", "red", "position", "color", "/a/b", "1:2", "a = 1;", "a.b(1)", "1; 2",
];

struct Author<'a> {
    choices: std::slice::Iter<'a, u8>,
    xml: String,
}

impl Author<'_> {
    const DEEPEST: usize = 12;

    /// Returns 0 once the bytes have run out, which ends every loop.
    fn choose(&mut self, count: usize) -> usize {
        self.choices.next().map_or(0, |byte| usize::from(*byte) % count)
    }

    fn pick<T: Copy>(&mut self, among: &[T]) -> Option<T> {
        among.get(self.choose(among.len().max(1))).copied()
    }

    fn element(&mut self, spec: &'static ElementSpec, depth: usize) {
        let all: Vec<_> = spec.attributes().chain(spec.attribute("id")).collect();
        let mut attributes: Vec<_> = spec.attributes().filter(|it| it.need == Need::Required).collect();
        for _ in 0..self.choose(8) {
            let next = self.pick(&all).filter(|next| attributes.iter().all(|it| it.name != next.name));
            attributes.extend(next);
        }
        self.xml += &format!("<{}", spec.name);
        for attribute in attributes {
            let value = self.value(attribute.kind);
            self.xml += &format!(" {}=\"{value}\"", attribute.name);
        }
        self.xml.push('>');
        if spec.holds_text {
            let text = self.value(Kind::Any);
            self.xml += &text;
        }
        while depth < Self::DEEPEST
            && let Some(child) = self.child(spec)
        {
            self.element(child, depth + 1);
        }
        self.xml += &format!("</{}>\n", spec.name);
    }

    fn child(&mut self, parent: &ElementSpec) -> Option<&'static ElementSpec> {
        match self.choose(8) {
            0..4 => None,
            4 => self.pick(&ElementSpec::all().collect::<Vec<_>>()),
            _ => self.pick(&parent.children().collect::<Vec<_>>()),
        }
    }

    fn value(&mut self, kind: Kind) -> String {
        let (words, count) = match kind {
            _ if self.choose(16) == 15 => (if kind.is_numeric() { WORDS } else { NUMBERS }, 1),
            Kind::Choice { values, .. } => (values, 1),
            Kind::Bool => (&["true", "false"][..], 1),
            Kind::Vector | Kind::Scale | Kind::Color => (NUMBERS, 3),
            Kind::Extent => (NUMBERS, 2),
            Kind::Numbers => (NUMBERS, self.choose(25)),
            Kind::Any if self.choose(2) == 0 => (NUMBERS, 1 + self.choose(16)),
            _ => (if kind.is_numeric() { NUMBERS } else { WORDS }, 1),
        };
        (0..count).filter_map(|_| self.pick(words)).collect::<Vec<_>>().join(" ")
    }
}
