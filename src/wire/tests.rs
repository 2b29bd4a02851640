use proptest::prelude::*;

use super::*;
use crate::value::Value;

fn message(name: &str, args: impl IntoIterator<Item = Value>) -> Message {
    Message::new(name, args)
}

fn only_message(datagram: &[u8]) -> Message {
    match decode(datagram).unwrap() {
        Packet::Osc(mut messages) if messages.len() == 1 => messages.remove(0).0,
        other => panic!("{other:?}"),
    }
}

fn bundle(tag: u64, elements: &[&[u8]]) -> Vec<u8> {
    let sized = elements.iter().flat_map(|element| [&(element.len() as u32).to_be_bytes()[..], element].concat());
    b"#bundle\0".iter().copied().chain(tag.to_be_bytes()).chain(sized).collect()
}

#[test]
fn messages_match_bytes_made_by_hand_both_ways() {
    let cases: [(Message, &[u8]); 3] = [
        (
            message("/xyz", [1.0, -2.0, 0.5].map(Value::Number)),
            b"/xyz\0\0\0\0,fff\0\0\0\0\x3f\x80\0\0\xc0\0\0\0\x3f\0\0\0",
        ),
        (message("/s", [Value::text("four")]), b"/s\0\0,s\0\0four\0\0\0\0"),
        (message("/s", [Value::text("")]), b"/s\0\0,s\0\0\0\0\0\0"),
    ];
    for (message, bytes) in cases {
        assert_eq!(encode_osc(&message, "", None), bytes);
        assert_eq!(only_message(bytes), message);
    }
}

#[test]
fn every_number_type_gives_the_same_number() {
    let datagrams: [&[u8]; 4] = [
        b"/n\0\0,i\0\0\0\0\0\x02",
        b"/n\0\0,f\0\0\x40\0\0\0",
        b"/n\0\0,d\0\0\x40\0\0\0\0\0\0\0",
        b"/n\0\0,h\0\0\0\0\0\0\0\0\0\x02",
    ];
    for (datagram, letter) in datagrams.into_iter().zip(["i", "f", "d", "h"]) {
        let decoded = only_message(datagram);
        assert_eq!(decoded.args[0].as_number(), Ok(2.0));
        assert_eq!(encode_osc(&decoded, letter, None), datagram);
    }
}

#[test]
fn rarer_types_are_all_taken() {
    let decoded = only_message(b"/a\0\0,TFNISc[rb]\0hi\0\0\0\0\0A\xff\0\0\xff\0\0\0\x01\x07\0\0\0");
    assert_eq!(decoded.to_string(), "/a true false  1 hi A 1 0 0 1 7");
    assert_eq!(
        only_message(b"/a\0\0,ff\0\x3d\xcc\xcc\xcd\x7f\xc0\0\0").args[..],
        [Value::Number(0.1), Value::text("nan")]
    );
}

#[test]
fn an_address_needs_no_type_tags_and_no_slash() {
    assert_eq!(only_message(b"/go\0"), message("/go", []));
    assert_eq!(only_message(b"gain\0\0\0\0,i\0\0\0\0\0\x05"), message("gain", [Value::Int(5)]));
}

#[test]
fn bundles_may_nest_or_be_empty() {
    let later = (2_208_988_800 + 1_700_000_000) << 32 | 1 << 31;
    let nested = bundle(1, &[b"/a\0\0", &bundle(later, &[&bundle(1, &[b"/b\0\0"])]), &bundle(1, &[])]);
    assert_eq!(
        decode(&nested),
        Ok(Packet::Osc(vec![(message("/a", []), None), (message("/b", []), Some(1_700_000_000.5))]))
    );
    assert_eq!(decode(&bundle(1, &[])), Ok(Packet::Osc(vec![])));
    assert_eq!(encode_osc(&message("/b", []), "", Some(1_700_000_000.5)), bundle(later, &[b"/b\0\0,\0\0\0"]));
}

#[test]
fn a_truncated_packet_is_named() {
    let problem = decode(b"/xyz\0\0\0\0,ff\0\x3f\x80\0\0\xc0\0").unwrap_err();
    assert_eq!(problem.message, "a malformed OSC packet: `/xyz`: it is cut short");
    assert!(decode(&bundle(1, &[b"/a\0\0"])[..22]).is_err());
}

#[test]
fn text_comes_with_or_without_semicolons() {
    let expected = || Ok(Packet::Text(vec![message("dim", [0.5.into(), Value::text("a b")]), message("go", [])]));
    for datagram in ["dim 0.5 a\\ b;\ngo;\n", "dim 0.5\n\"a b\"; go", "dim 0.5 \"a b\"\r\ngo\0"] {
        assert_eq!(decode(datagram.as_bytes()), expected(), "{datagram:?}");
    }
}

#[test]
fn an_argument_cannot_smuggle_in_a_second_message() {
    let sly = message("say", [Value::text("hi; pd quit")]);
    assert_eq!(encode_text(&sly), b"say hi\\;\\ pd\\ quit;\n");
    assert_eq!(decode(&encode_text(&sly)), Ok(Packet::Text(vec![sly])));
}

#[test]
fn empty_and_quoted_words_keep_their_places() {
    let odd = message("say", [Value::text(""), Value::text("\"a"), Value::text("b\""), Value::Int(3)]);
    assert_eq!(encode_text(&odd), b"say \"\" \\\"a b\\\" 3;\n");
    assert_eq!(decode(&encode_text(&odd)), Ok(Packet::Text(vec![odd])));
    assert_eq!(encode_text(&message("say", [Value::text("")])), b"say ;\n");
}

#[test]
fn numbers_are_read_as_pure_data_prints_them() {
    assert_eq!(decode(b"a 1e+06 1e-07;\n"), Ok(Packet::Text(vec![message("a", [1e6, 1e-7].map(Value::Number))])));
}

#[test]
fn no_cell_becomes_a_formula() {
    let cells = [Value::text("=1+1"), Value::Int(-2), Value::text("a, \"b\""), Value::text("-x")];
    assert_eq!(csv_row(cells.into_iter()), "'=1+1,-2,\"a, \"\"b\"\"\",'-x");
}

proptest! {
    #![proptest_config(crate::seeded(3000))]

    #[test]
    fn no_datagram_makes_decoding_panic(cut in 0..80_usize, changes in prop::collection::vec((0..80_usize, any::<u8>()), 0..5)) {
        let mut datagram = bundle(1, &[b"/a\0\0,sbfc\0\0\0hi\0\0\0\0\0\x01\x07\0\0\0\0\0\0\0\0\0\0A", &bundle(1, &[b"/b\0\0"])]);
        for (at, byte) in changes {
            let length = datagram.len();
            datagram[at % length] = byte;
        }
        let whole = decode(&datagram[..datagram.len() - cut.min(datagram.len())]);
        prop_assert!(whole.is_ok() || !whole.unwrap_err().message.is_empty());
    }
}
