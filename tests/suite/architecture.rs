//! The code keeps to the layers that `docs/architecture.md` lists.

use std::path::{Path, PathBuf};

use crate::support::in_repository;

type Module = Vec<String>;

/// The modules in the first column of the page's tables. Each may use only those before it.
fn layers() -> Vec<Module> {
    let page = std::fs::read_to_string(in_repository("docs/architecture.md")).unwrap();
    let [outer, world] = ["## The crate", "## The world"].map(|heading| {
        let section = page.split_once(heading).unwrap().1.split("\n## ").next().unwrap();
        section.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect::<Vec<_>>()
    });
    let inner = world.iter().map(|name| format!("world/{name}"));
    let before_world =
        |name: &&str| inner.clone().filter(|_| *name == "world").chain([name.to_string()]).collect::<Vec<_>>();
    outer.iter().flat_map(before_world).map(|path| path.split('/').map(String::from).collect()).collect()
}

/// Each source file's module and code, without comments and tests.
fn sources() -> Vec<(Module, String)> {
    fn files(path: PathBuf) -> Vec<PathBuf> {
        path.read_dir().map_or(vec![path], |entries| entries.flat_map(|entry| files(entry.unwrap().path())).collect())
    }
    let source = |path: &Path| {
        let parts = path.strip_prefix(in_repository("src")).unwrap().with_extension("");
        let module: Module = parts.iter().map(|it| it.to_str().unwrap().to_owned()).filter(|it| it != "mod").collect();
        let text = std::fs::read_to_string(path).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        (module, lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"))
    };
    let files = files(in_repository("src")).into_iter().filter(|path| path.extension().is_some_and(|it| it == "rs"));
    let is_checked =
        |module: &Module| !["lib", "main"].contains(&&*module[0]) && !module.iter().any(|it| it.ends_with("tests"));
    files.map(|path| source(&path)).filter(|(module, _)| is_checked(module)).collect()
}

/// Every path in `code` that starts with `crate` or `super`, from the crate's root and with `{…}` spread out.
fn paths_in(module: &[String], code: &str) -> Vec<Module> {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let starts = ["crate::", "super::"].into_iter().flat_map(|start| code.match_indices(start));
    let mut found = Vec::new();
    for (at, _) in starts.filter(|(at, _)| !code[..*at].ends_with(|c| is_in_name(c) || c == ':')) {
        let (mut path, mut groups) = (module.to_vec(), Vec::new());
        for piece in code[at..].split_inclusive(|c| !is_in_name(c)) {
            match piece.trim_end_matches(|c| !is_in_name(c)) {
                "crate" => path.clear(),
                "super" => _ = path.pop(),
                "" | "self" => {}
                name => path.push(name.into()),
            }
            match piece.chars().last().unwrap() {
                ':' => {}
                '{' if piece.len() == 1 => groups.push(path.clone()),
                end if end.is_whitespace() && !groups.is_empty() => {}
                end => {
                    found.extend((groups.last() != Some(&path)).then(|| path.clone()));
                    groups.pop_if(|_| end == '}');
                    match groups.last() {
                        Some(outer) => path = outer.clone(),
                        None => break,
                    }
                }
            }
        }
    }
    found
}

/// The position of the innermost layer that holds a path.
fn rank(layers: &[Module], path: &[String]) -> Option<usize> {
    (0..layers.len()).filter(|index| path.starts_with(&layers[*index])).max_by_key(|index| layers[*index].len())
}

#[test]
fn paths_are_found_however_they_are_written() {
    let code = "use super::{a, b::{C, D},\n e};\nuse crate::f::G;\nfn h() -> super::super::I { crate::j::k(1) }";
    let mut found: Vec<_> = paths_in(&["x".into(), "y".into()], code).iter().map(|path| path.join("::")).collect();
    found.sort();
    assert_eq!(found, ["I", "f::G", "j::k", "x::a", "x::b::C", "x::b::D", "x::e"]);
}

#[test]
fn no_module_uses_a_later_layer() {
    let layers = layers();
    for (module, code) in sources() {
        let own = rank(&layers, &module).filter(|own| {
            let needs_its_own_row = layers
                .iter()
                .any(|layer| layer.len() == module.len() && layer[..layer.len() - 1] == module[..module.len() - 1]);
            layers[*own] == module || !needs_its_own_row
        });
        let own = own.unwrap_or_else(|| panic!("give {} a row in docs/architecture.md", module.join("/")));
        for path in paths_in(&module, &code) {
            assert!(
                rank(&layers, &path) <= Some(own),
                "{} uses {}, which comes later",
                module.join("::"),
                path.join("::")
            );
        }
    }
}

/// A method that a later layer adds to an earlier type would make a cycle with no import to show for it.
#[test]
fn the_worlds_shared_types_are_extended_and_opened_only_where_they_belong() {
    let rules: [(&str, &[&str]); 6] = [
        ("impl Core ", &["core"]),
        ("impl Systems ", &["systems"]),
        ("impl State ", &["state", "query", "property"]),
        ("impl Runtime ", &["script"]),
        (".node_mut(", &["edit"]),
        ("read_action", &[]),
    ];
    for (module, code) in sources().into_iter().filter(|(module, _)| module[0] == "world") {
        for (words, homes) in rules {
            let is_at_home = module.get(1).is_some_and(|folder| homes.contains(&folder.as_str()));
            assert!(is_at_home || !code.contains(words), "`{words}` has no place in {}", module.join("::"));
        }
    }
}
