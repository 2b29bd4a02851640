//! Works out a text file's encoding from its bytes, since declarations are often stale.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Decodes a file. The result has no byte order mark, and `\n` for every line ending.
pub fn decode(bytes: &[u8]) -> String {
    let (text, _, _) = guess_encoding(bytes).decode(bytes);
    // Files joined with `cat` keep a mark in the middle, and DOS ends files with Ctrl-Z.
    let text = text.trim_end_matches(['\u{1a}', '\0']).replace('\u{feff}', "");
    if text.contains('\r') { text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

pub(super) fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    match bytes {
        [0, 1..=255, ..] => UTF_16BE,
        [1..=255, 0, ..] => UTF_16LE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => declared_encoding(bytes).filter(|declared| declared.output_encoding() != UTF_8).unwrap_or(WINDOWS_1252),
    }
}

pub(super) fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let declaration = head.trim_start().strip_prefix("<?xml")?.split("?>").next()?;
    let label = declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
    Encoding::for_label(label.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn every_encoding_and_line_ending_gives_the_same_text() {
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        let files = [
            "<é>\n".as_bytes().to_vec(),
            "\u{feff}<é>\r\n".as_bytes().to_vec(),
            b"<\xe9>\r".to_vec(),
            utf16("<é>\r\n", u16::to_le_bytes),
            utf16("<é>\n", u16::to_be_bytes),
            utf16("\u{feff}<é>\n", u16::to_le_bytes),
            utf16("\u{feff}<é>\n", u16::to_be_bytes),
        ];
        for bytes in files {
            assert_eq!(decode(&bytes), "<é>\n", "{bytes:?}");
        }
    }

    #[test]
    fn a_declared_legacy_encoding_is_believed_but_a_stale_utf8_is_not() {
        assert!(decode(b"<?xml version='1.0' encoding='macintosh'?>\x8e").ends_with('é'));
        assert!(decode(b"<?xml version='1.0' encoding='UTF-8'?>\xe9").ends_with('é'));
    }
}
