//! The language server. Its diagnostics are those of `check`, on the editor's text in place of the disk's. All else
//! works from a scan that takes any text, so it goes on while a file is half typed.

mod colors;
mod completion;
mod cue_lines;
mod diagnostics;
mod document;
mod hover;
mod markup;
mod names;
mod navigation;
mod outline;
mod scripts;
#[cfg(test)]
mod tests;
mod workspace;
mod xml_names;

use std::io::{self, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, TryRecvError};

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value as Json, json};

use crate::diagnostic::print_line;
use crate::scene::Dialect;
use diagnostics::Checker;
pub use workspace::Workspace;
#[cfg(any(test, fuzzing))]
pub use {
    colors::swatches, completion::complete, document::Document, hover::hover, navigation::names_at,
    navigation::namesakes, outline::symbols,
};

/// Serves until the editor leaves. Returns whether it asked for a shutdown first, as the protocol has it.
pub fn serve(dialect: Option<Dialect>) -> bool {
    let (mut server, messages) = (Server::new(dialect), read_standard_input());
    loop {
        // Keys may come faster than a large scene loads, so it is checked only when no message waits.
        let replies = match messages.try_recv() {
            Err(TryRecvError::Empty) if server.workspace.has_changes() => guarded(|| server.check()),
            waiting => match waiting.ok().or_else(|| messages.recv().ok()) {
                Some(Message::Request(request)) => Some(vec![server.respond(request).into()]),
                Some(Message::Notification(it)) if it.method != "exit" => guarded(|| server.take(&it)).and(None),
                Some(Message::Response(_)) => None,
                _ => return server.is_shut_down,
            },
        };
        if replies.iter().flatten().any(|reply| reply.write(&mut io::stdout().lock()).is_err()) {
            return false;
        }
    }
}

fn read_standard_input() -> Receiver<Message> {
    let (sender, messages) = mpsc::channel();
    std::thread::spawn(move || {
        loop {
            match Message::read(&mut io::stdin().lock()) {
                Ok(Some(message)) => _ = sender.send(message),
                Err(error) if error.kind() == ErrorKind::InvalidData => {
                    print_line(format_args!("a message is skipped: {:.200}", error.to_string()))
                }
                _ => return,
            }
        }
    });
    messages
}

/// A fault of ours costs one message, and not the session. The panic's text goes to the editor's log.
fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

struct Server {
    workspace: Workspace,
    checker: Checker,
    takes_snippets: bool,
    is_shut_down: bool,
}

impl Server {
    fn new(dialect: Option<Dialect>) -> Self {
        let (workspace, checker) = (Workspace::default(), Checker::new(dialect));
        Self { workspace, checker, takes_snippets: false, is_shut_down: false }
    }

    fn take(&mut self, Notification { method, params }: &Notification) {
        let Some(uri) = params["textDocument"]["uri"].as_str() else { return };
        match method.as_str() {
            "textDocument/didOpen" => self.workspace.open(uri, params["textDocument"]["text"].as_str().unwrap_or("")),
            "textDocument/didChange" => {
                params["contentChanges"].as_array().into_iter().flatten().for_each(|it| self.workspace.change(uri, it))
            }
            "textDocument/didSave" => self.workspace.note_save(),
            "textDocument/didClose" => self.workspace.close(uri),
            _ => {}
        }
    }

    fn check(&mut self) -> Vec<Message> {
        let publish = |params| Notification::new("textDocument/publishDiagnostics".into(), params).into();
        self.checker.check(&mut self.workspace).into_iter().map(publish).collect()
    }

    fn respond(&mut self, Request { id, method, params }: Request) -> Response {
        match guarded(|| self.answer(&method, &params)) {
            Some(Some(result)) => Response::new_ok(id, result),
            Some(None) => Response::new_err(id, ErrorCode::MethodNotFound as i32, format!("there is no `{method}`")),
            None => Response::new_err(id, ErrorCode::InternalError as i32, "that is a bug in choreograph".into()),
        }
    }

    /// `None` for an unknown method. A request about no open file, or about no place, gets `null`.
    fn answer(&mut self, method: &str, params: &Json) -> Option<Json> {
        let workspace = &self.workspace;
        let document = params["textDocument"]["uri"].as_str().and_then(|uri| workspace.served(uri));
        let cursor = document.as_deref().and_then(|it| Some((it, it.offset_of(&params["position"])?)));
        let answer = match method {
            "initialize" => {
                let item = &params["capabilities"]["textDocument"]["completion"]["completionItem"];
                self.takes_snippets = item["snippetSupport"] == true;
                Some(capabilities())
            }
            "shutdown" => {
                self.is_shut_down = true;
                None
            }
            "textDocument/completion" => {
                cursor.and_then(|(it, at)| completion::complete(workspace, it, at, self.takes_snippets))
            }
            "textDocument/hover" => cursor.and_then(|(it, at)| hover::hover(workspace, it, at)),
            "textDocument/definition" => cursor.and_then(|(it, at)| navigation::definitions(workspace, it, at)),
            "textDocument/references" => {
                let with_definitions = params["context"]["includeDeclaration"] == true;
                cursor.and_then(|(it, at)| navigation::references(workspace, it, at, with_definitions))
            }
            "textDocument/documentSymbol" => document.map(|it| outline::symbols(&it)),
            "textDocument/documentColor" => document.map(|it| colors::swatches(&it)),
            "textDocument/colorPresentation" => colors::spellings(&params["color"]),
            "textDocument/codeAction" => document.map(|it| self.checker.fixes(&it, &params["range"])),
            _ => return None,
        };
        Some(answer.unwrap_or_default())
    }
}

fn capabilities() -> Json {
    const WHOLE_TEXT: u8 = 1;
    json!({
        "serverInfo": { "name": "choreograph", "version": env!("CARGO_PKG_VERSION") },
        "capabilities": {
            "textDocumentSync": { "openClose": true, "change": WHOLE_TEXT, "save": true },
            "completionProvider": { "triggerCharacters": ["<", "/", "\"", "'", ".", "#", "$", ":"] },
            "hoverProvider": true,
            "definitionProvider": true,
            "referencesProvider": true,
            "documentSymbolProvider": true,
            "colorProvider": true,
            "codeActionProvider": { "codeActionKinds": ["quickfix"] },
        },
    })
}
