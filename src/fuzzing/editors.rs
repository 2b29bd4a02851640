//! What the language server answers about any text, with the cursor anywhere in it.

use std::path::PathBuf;
use std::rc::Rc;

use serde_json::Value as Json;

use crate::lsp::{Document, Workspace, complete, hover, names_at, namesakes, swatches, symbols};
use crate::source;

/// A text that starts with a tag is a scene. Any other is read as cues, and as Rhai.
pub fn lsp(bytes: &[u8]) -> bool {
    let text = source::decode(bytes);
    match text.trim_start().starts_with('<') {
        true => has_names("a.xml", &text),
        false => has_names("a.cues", &text) | has_names("a.rhai", &text),
    }
}

fn has_names(file_name: &str, text: &str) -> bool {
    const CURSORS: usize = 8;
    let mut document = Document::new(String::new(), file_name.into(), text.into());
    // With no folder, nothing is looked for on the disk.
    document.path = PathBuf::new();
    let document = Rc::new(document);
    assert_are_symbols(&document, &symbols(&document));
    assert!(swatches(&document).is_array());
    (1..=CURSORS).for_each(|cursor| ask_at(&document, text.floor_char_boundary(text.len() * cursor / CURSORS)));
    !document.names().is_empty()
}

/// An editor drops a whole outline if a symbol has no name, or if that name lies outside the symbol.
fn assert_are_symbols(document: &Document, symbols: &Json) {
    for symbol in symbols.as_array().into_iter().flatten() {
        let [whole, name] = ["range", "selectionRange"].map(|key| document.offsets_of(&symbol[key]).unwrap());
        assert!(symbol["name"] != "" && whole.start <= name.start && name.end <= whole.end, "{symbol}");
        assert_are_symbols(document, &symbol["children"]);
    }
}

fn ask_at(document: &Rc<Document>, at: usize) {
    let (workspace, offset_of) = (Workspace::default(), |position: &Json| document.offset_of(position).unwrap());
    assert_eq!(offset_of(&document.range(&(at..at))["start"]), at);
    let offers = complete(&workspace, document, at, true).unwrap_or_default();
    for offer in offers["items"].as_array().into_iter().flatten() {
        let replaced = &offer["textEdit"]["range"];
        assert!(offset_of(&replaced["start"]) <= at && offset_of(&replaced["end"]) == at, "{offer}");
    }
    if let Some(help) = hover(&workspace, document, at) {
        assert!((offset_of(&help["range"]["start"])..=offset_of(&help["range"]["end"])).contains(&at), "{help}");
    }
    // Each name is its own namesake.
    let sought = names_at(document, at);
    assert!(namesakes(std::slice::from_ref(document), &sought).count() >= sought.len());
}
