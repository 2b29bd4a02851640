//! Marks a test as ignored where an outside tool that it needs is missing.
//!
//! The test harness cannot skip a test while it runs, so `build.rs` looks for the tools when the tests are built.

use proc_macro::{TokenStream, TokenTree};

/// Takes the place of `#[test]`, as in `#[test_needs(egl, ffmpeg)]`. `build.rs` lists the tools.
#[proc_macro_attribute]
pub fn test_needs(tools: TokenStream, function: TokenStream) -> TokenStream {
    let is_among = |list: &str, tool: &str| list.split(' ').any(|listed| listed == tool);
    let names = tools.into_iter().filter(|token| matches!(token, TokenTree::Ident(_))).map(|name| name.to_string());
    let missing: Vec<_> = names
        .inspect(|tool| assert!(is_among(env!("ALL_TOOLS"), tool), "`{tool}` is not one of: {}", env!("ALL_TOOLS")))
        .filter(|tool| is_among(env!("MISSING_TOOLS"), tool))
        .collect();
    let mut attributes = "#[test]".to_owned();
    if !missing.is_empty() {
        attributes += &format!("#[ignore = \"needs {}\"]", missing.join(" and "));
    }
    attributes.parse::<TokenStream>().unwrap().into_iter().chain(function).collect()
}
