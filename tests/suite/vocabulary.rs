//! Every element in the reference, and every attribute on each element that takes it, stands in some test's scene.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::support::{Folder, in_repository};
use crate::{looks, node_attributes};

fn manual() -> String {
    Folder::with(&[]).run("schema --format markdown").succeeds()
}

/// Each element with its attributes.
fn reference() -> BTreeMap<String, Vec<String>> {
    let manual = manual();
    let sections: BTreeMap<_, _> = (manual.split("\n## ").flat_map(|chapter| chapter.split("\n### ").skip(1)))
        .map(|section| section.split_once('\n').unwrap())
        .collect();
    let own = |element: &str| -> Vec<_> {
        sections[element].lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect()
    };
    let shared = |line: &str| {
        let names: Vec<_> = line.strip_prefix("Takes the attributes of ")?.split('`').skip(1).step_by(2).collect();
        let all = own(names[0]);
        let [first, last] = [names[1], names[2]].map(|name| all.iter().position(|it| *it == name).unwrap());
        Some(all[first..=last].to_vec())
    };
    let entry = |(element, text): (&&str, &&str)| {
        let attributes = own(element).into_iter().chain(text.lines().filter_map(shared).flatten());
        (element.to_string(), attributes.map(String::from).collect())
    };
    sections.iter().map(entry).collect()
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && !"_-:".contains(c)).unwrap_or(text.len()))
}

/// The name of the attribute that `text` starts with, and what follows its value.
fn split_attribute(text: &str) -> Option<(&str, &str)> {
    // A `{gap}` of `format!` may stand among them.
    if let Some(gap) = text.trim_start().strip_prefix('{') {
        return split_attribute(split_name(gap).1.strip_prefix('}')?);
    }
    let (name, rest) = split_name(text.trim_start());
    let value = rest.trim_start().strip_prefix('=')?.trim_start().trim_start_matches('\\');
    let quote = value.chars().next().filter(|quote| "'\"".contains(*quote))?;
    Some((name.trim_start_matches("xlink:"), value[1..].split_once(quote)?.1))
}

/// `<element>` and `<element attribute>` for all the tags in XML, or in the strings of Rust source.
fn uses(text: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let code: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.join("\n");
    for (start, _) in code.match_indices('<') {
        let (element, mut rest) = split_name(&code[start + 1..]);
        // An element's name alone in backticks is a message about it.
        found.extend((!code[..start].ends_with('`')).then(|| format!("<{element}>")));
        while let Some((attribute, after)) = split_attribute(rest) {
            found.insert(format!("<{element} {attribute}>"));
            rest = after;
        }
    }
    found
}

fn texts_below(path: &Path) -> Vec<String> {
    match path.extension().and_then(|extension| extension.to_str()) {
        _ if path.is_dir() => path.read_dir().unwrap().flat_map(|entry| texts_below(&entry.unwrap().path())).collect(),
        // These two hold only what is wrong on purpose, and this test's own samples.
        _ if path.ends_with("slips.rs") || path.ends_with("vocabulary.rs") => Vec::new(),
        Some("xml" | "conf" | "inc" | "rs") => vec![std::fs::read_to_string(path).unwrap()],
        _ => Vec::new(),
    }
}

#[test]
fn every_element_and_attribute_is_used_by_a_test() {
    // `scenes/` does not count: its cues say nothing of how it looks.
    let scenes =
        texts_below(&in_repository("tests")).into_iter().chain(node_attributes::scenes()).chain(looks::scenes());
    let used: BTreeSet<_> = scenes.flat_map(|text| uses(&text)).collect();
    let mut listed = Vec::new();
    for (element, attributes) in reference() {
        listed.push(format!("<{element}>"));
        listed.extend(attributes.iter().map(|attribute| format!("<{element} {attribute}>")));
    }
    assert!(
        ["<exit>", "<box size>", "<csg shininess>", "<use shared>"].iter().all(|it| listed.contains(&it.to_string()))
    );
    listed.retain(|it| !used.contains(it));
    assert!(listed.is_empty(), "write tests of what these {} do:\n{}", listed.len(), listed.join("\n"));
}

#[test]
fn every_element_listed_as_not_supported_is_reported_with_its_reason() {
    let manual = manual();
    let table = manual.split_once("\n## Not supported").unwrap().1;
    let rows: Vec<_> = table.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` | ")).collect();
    assert!(rows.len() > 5);
    for (names, reason) in rows {
        for name in names.split("`, `") {
            let said =
                Folder::with(&[("scene.xml", &format!("<scene><{name}/></scene>"))]).run("check scene.xml").stderr;
            let wanted = [&format!("`<{name}>` is not supported"), "scene.xml:1:9", reason.trim_end_matches(" |")];
            assert!(wanted.iter().all(|words| said.contains(words)), "{said}");
        }
    }
}

#[test]
fn an_attribute_counts_only_for_the_element_that_it_is_written_on() {
    let source = r#"// <fog>
        "<on at='1' {more} key=\"<\">`<exit>`" <mesh xlink:href = "a b='c'"/> size='2'"#;
    let found: Vec<_> = uses(source).into_iter().filter(|it| it != "<>").collect();
    assert_eq!(found, ["<mesh href>", "<mesh>", "<on at>", "<on key>", "<on>"]);
}
