//! Writes the vocabulary, functions and limits as the reference manual.

use std::fmt::Write;

use super::{AttributeSpec, CHAPTERS, ElementSpec, Need, Tag, UNSUPPORTED, meaningless};
use crate::diagnostic::Limit;
use crate::expr::FUNCTIONS;
use crate::scene::code::{Native, STANDARD_FUNCTIONS, Usage};

const HEAD: &str = "# Reference

<!-- Written by `choreograph schema --format markdown`. -->

Every element and attribute. \"VC\" marks the spellings of Virtual Choreographer. Any element may have an `id`, and
the load-time macros may stand anywhere. [The language](language.md) says how values are written.
";

pub fn reference() -> String {
    let mut out = String::from(HEAD);
    write_chapters(&mut out).and_then(|()| write_appendices(&mut out)).expect("writing to a string cannot fail");
    out
}

fn link(element: &ElementSpec) -> String {
    format!("[`{}`](#{})", element.name, element.name.to_lowercase())
}

/// What stands under the element's name in `examples.md`: a sentence and a small scene.
fn example(element: &ElementSpec) -> &'static str {
    let mut sections = include_str!("examples.md").split("\n## ").filter_map(|section| section.split_once('\n'));
    sections.find(|(name, _)| *name == element.name).map_or("", |(_, example)| example.trim())
}

fn write_chapters(out: &mut String) -> std::fmt::Result {
    for (title, tags) in CHAPTERS {
        writeln!(out, "\n## {title}")?;
        for element in tags.iter().map(|tag| tag.spec()) {
            writeln!(out, "\n### {}\n\n{}", element.name, element.help)?;
            if element.needs_dialect {
                writeln!(out, "\nIt needs [VC's dialect](from-vc.md#the-dialect).")?;
            }
            writeln!(out, "\n{}", example(element))?;
            write_attributes(out, element)?;
            write_children(out, element)?;
        }
    }
    Ok(())
}

/// The element whose section lists a long group of shared attributes. The other elements refer to that section.
fn home_of(group: &[&AttributeSpec]) -> Option<&'static ElementSpec> {
    let mut sharing = [Tag::Node.spec()].into_iter().chain(ElementSpec::all());
    sharing.find(|element| element.attributes.contains(&group)).filter(|_| group.len() > 3)
}

fn write_attributes(out: &mut String, element: &ElementSpec) -> std::fmt::Result {
    let elsewhere = |group: &[&AttributeSpec]| home_of(group).filter(|home| *home != element);
    let own = element.attributes.iter().filter(|group| elsewhere(group).is_none()).flat_map(|group| *group);
    for (index, attribute) in own.enumerate() {
        if index == 0 {
            writeln!(out, "\n| Attribute | Type | Default | Meaning |\n|---|---|---|---|")?;
        }
        let default = match attribute.need {
            Need::Optional | Need::Default("") => String::new(),
            Need::Default(value) => format!("`{value}`"),
            Need::Required => "required".into(),
        };
        writeln!(out, "| `{}` | {} | {default} | {} |", attribute.name, attribute.kind.describe(), attribute.help)?;
    }
    for (group, home) in element.attributes.iter().filter_map(|group| Some((group, elsewhere(group)?))) {
        let (first, last) = (group[0].name, group[group.len() - 1].name);
        writeln!(out, "\nTakes the attributes of {} from `{first}` to `{last}`.", link(home))?;
    }
    let spellings: Vec<_> = element.spellings.iter().map(|(other, usual)| format!("`{other}` is `{usual}`")).collect();
    if !spellings.is_empty() {
        writeln!(out, "\nVC's {}.", spellings.join(", "))?;
    }
    Ok(())
}

fn write_children(out: &mut String, element: &ElementSpec) -> std::fmt::Result {
    let node = Tag::Node.spec();
    if element != node && element.children().eq(node.children()) {
        return writeln!(out, "\nHolds what a {} holds.", link(node));
    }
    match element.children().map(link).collect::<Vec<_>>().join(", ") {
        children if children.is_empty() => Ok(()),
        children => writeln!(out, "\nHolds {children}."),
    }
}

fn write_rhai_functions(out: &mut String) -> std::fmt::Result {
    writeln!(out, "\n## Functions in Rhai\n\n`h` is a handle on a node or part, and `v` is a vector.\n")?;
    writeln!(out, "| Function | Does |\n|---|---|")?;
    for native in Native::ALL {
        let usages: Vec<_> = native.usages().iter().map(|usage| usage.0).collect();
        writeln!(out, "| `{}` | {} |", usages.join("`, `"), native.help())?;
    }
    let is_as_in_the_book = |name: &&str| *name != "sleep" && Usage::all().all(|usage| usage.name() != *name);
    let standard: Vec<_> = STANDARD_FUNCTIONS.keys().map(|name| name.as_str()).filter(is_as_in_the_book).collect();
    writeln!(out, "\n[Rhai's book](https://rhai.rs/book/) describes the others: `{}`.", standard.join("`, `"))
}

fn write_meaningless(out: &mut String) -> std::fmt::Result {
    let list = |names: &[&str]| format!("`{}`", names.join("`, `"));
    writeln!(out, "\n## Taken in silence\n\nThese settings of VC mean nothing here. `*` stands for any letters.\n")?;
    writeln!(out, "| In | Setting |\n|---|---|")?;
    writeln!(out, "| A `.conf` file | {}, as elements or attributes |", list(meaningless::SETTINGS))?;
    writeln!(out, "| {} in a `.conf` file | Any other attribute |", list(meaningless::OPEN_ELEMENTS))?;
    for (elements, attributes) in meaningless::ATTRIBUTES {
        writeln!(out, "| {} | {} |", list(elements), list(attributes))?;
    }
    for (parents, child, needed) in meaningless::ELEMENTS {
        writeln!(
            out,
            "| {} | `<{}>` |",
            list(parents),
            [*child].iter().chain(needed).copied().collect::<Vec<_>>().join(" ")
        )?;
    }
    Ok(())
}

fn write_appendices(out: &mut String) -> std::fmt::Result {
    writeln!(out, "\n## Functions in expressions\n\n| Function | Gives |\n|---|---|")?;
    for function in FUNCTIONS {
        writeln!(out, "| `{}` | {} |", function.usage(), function.help)?;
    }
    write_rhai_functions(out)?;
    writeln!(
        out,
        "\n## Limits\n\n`--limit NAME=N` changes one. On a small machine, `memory` [starts lower](unattended.md#memory).\n\n| Name | Default | Counts |\n|---|---|---|"
    )?;
    for row in Limit::ALL {
        writeln!(out, "| `{}` | {} | {} |", row.name, row.default, row.counts)?;
    }
    write_meaningless(out)?;
    writeln!(
        out,
        "\n## Not supported\n\nThese are reported, and skipped with all that they hold.\n\n| Elements | Why |\n|---|---|"
    )?;
    for (reason, names) in UNSUPPORTED {
        writeln!(out, "| `{}` | {reason} |", names.join("`, `"))?;
    }
    Ok(())
}
