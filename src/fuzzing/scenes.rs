//! XML, the scenes that are read from it, and the edits that are written back into it.

use std::path::PathBuf;

use super::{assert_can_be_shown, files_in, low_limits};
use crate::diagnostic::{Report, Severity, SourceFile};
use crate::scene::vocabulary::{ElementSpec, Kind, Need, Tag};
use crate::scene::{Dialect, Setup, load};
use crate::source::{self, Element, Files, Splice, apply_splices};

pub fn xml(bytes: &[u8]) -> bool {
    let mut report = Report::default();
    let document = source::parse(SourceFile::new("a.xml", source::decode(bytes)), &low_limits(), &mut report);
    assert_eq!(document.is_none(), report.has_errors());
    assert_can_be_shown(&report.into_sorted());
    document.is_some()
}

pub fn scene(bytes: &[u8]) -> bool {
    loads(files_in(bytes, "a.xml"), &["a.xml"], None)
}

/// A scene in VC's dialect. If the input also has a file `a.conf`, that is its configuration.
pub fn vc(bytes: &[u8]) -> bool {
    let mut files = files_in(bytes, "a.xml");
    let has_configuration = files.read("a.conf".as_ref(), &low_limits()).is_ok();
    let names: &[&str] = if has_configuration { &["a.conf", "a.xml"] } else { &["a.xml"] };
    loads(files, names, Some(Dialect::Vc))
}

fn loads(files: Files, names: &[&str], dialect: Option<Dialect>) -> bool {
    let setup =
        Setup { files: names.iter().map(PathBuf::from).collect(), dialect, limits: low_limits(), ..Setup::default() };
    let loaded = load(&setup, files);
    assert_eq!(loaded.scene.is_none(), loaded.diagnostics.iter().any(|it| it.severity == Severity::Error));
    assert_can_be_shown(&loaded.diagnostics);
    loaded.scene.is_some()
}

/// Sets or adds an attribute in every element. The file must then read as before, but for those values.
pub fn splice(bytes: &[u8]) -> bool {
    const VALUE: &str = "<é> & \"😀\"\n'";
    let parse = |bytes: &[u8]| {
        source::parse(SourceFile::new("a.xml", source::decode(bytes)), &low_limits(), &mut Report::default())
    };
    let Some(before) = parse(bytes) else { return false };
    let (text, elements) = (&before.file.text, flattened(&before.elements));
    let (mut names, mut splices) = (Vec::new(), Vec::new());
    for (index, element) in elements.iter().enumerate() {
        let name = element.attributes.get(index % 3).map_or("added", |attribute| attribute.name.as_str());
        let Some(splice) = Splice::setting(text, element, name, VALUE) else { return false };
        names.push(name);
        splices.push(splice);
    }
    let spliced = apply_splices(bytes, text, splices);
    // An edit may change how the rest of such a file reads. The write-back finds that out by a trial load.
    let changes_encoding = str::from_utf8(bytes).is_ok() != str::from_utf8(&spliced).is_ok();
    if changes_encoding || text.contains("<!ENTITY") || text.contains("\\\"") {
        return false;
    }
    let after = parse(&spliced).expect("the edited file can be read");
    let edited = flattened(&after.elements);
    assert_eq!(edited.len(), elements.len());
    for ((old, new), name) in elements.into_iter().zip(edited).zip(names) {
        assert_eq!(new.attribute(name).map(|attribute| attribute.value.text.as_str()), Some(VALUE));
        assert_eq!(words_apart_from(name, new), words_apart_from(name, old));
    }
    true
}

fn flattened(elements: &[Element]) -> Vec<&Element> {
    elements.iter().flat_map(|element| std::iter::once(element).chain(flattened(&element.children))).collect()
}

/// An element's name, its other attributes and its text.
fn words_apart_from<'a>(name: &str, element: &'a Element) -> Vec<&'a str> {
    let others = element.attributes.iter().filter(|attribute| !attribute.is(name));
    let attributes = others.flat_map(|attribute| [attribute.name.as_str(), attribute.value.text.as_str()]);
    let text = element.text.iter().map(|excerpt| excerpt.text.as_str());
    std::iter::once(element.name.as_str()).chain(attributes).chain(text).collect()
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
