//! The window system's keys, as scenes name them.

use miniquad::{KeyCode, KeyMods, MouseButton};

use crate::value::{Button, Modifiers, walking_direction};

/// `None` for keys that come as characters, or mean nothing to a scene.
pub fn name_of(key: KeyCode) -> Option<&'static str> {
    use KeyCode::*;
    const FUNCTION_KEYS: [(KeyCode, &str); 12] = [
        (F1, "f1"),
        (F2, "f2"),
        (F3, "f3"),
        (F4, "f4"),
        (F5, "f5"),
        (F6, "f6"),
        (F7, "f7"),
        (F8, "f8"),
        (F9, "f9"),
        (F10, "f10"),
        (F11, "f11"),
        (F12, "f12"),
    ];
    Some(match key {
        Enter | KpEnter => "enter",
        Tab => "tab",
        Escape => "escape",
        Backspace => "backspace",
        Delete => "delete",
        Insert => "insert",
        Left => "left",
        Right => "right",
        Up => "up",
        Down => "down",
        Home => "home",
        End => "end",
        PageUp => "page_up",
        PageDown => "page_down",
        _ => FUNCTION_KEYS.iter().find(|(code, _)| *code == key)?.1,
    })
}

pub fn walking_name_of(key: KeyCode) -> Option<&'static str> {
    let letters = [(KeyCode::W, "w"), (KeyCode::A, "a"), (KeyCode::S, "s"), (KeyCode::D, "d")];
    let name = letters.into_iter().find(|(code, _)| *code == key).map(|(_, name)| name).or(name_of(key));
    name.filter(|name| walking_direction(name).is_some())
}

/// macOS sends its arrow and function keys as private characters too.
pub fn is_printable(character: char) -> bool {
    !character.is_control() && !('\u{f700}'..='\u{f8ff}').contains(&character)
}

/// The character that the key would type with Caps Lock off. miniquad does not tell whether it is on, so a letter's case
/// follows Shift.
pub fn without_caps_lock(character: char, held: KeyMods) -> char {
    // Some layouts type other small letters with Shift, as the Swiss one does `è` and the French one `µ`.
    let is_greek_or_cyrillic = ('\u{370}'..'\u{530}').contains(&character);
    let changed: Vec<_> = match held.shift {
        false => character.to_lowercase().collect(),
        true if character.is_ascii() || is_greek_or_cyrillic => character.to_uppercase().collect(),
        true => return character,
    };
    if let [single] = changed[..] { single } else { character }
}

/// The letter, if this is one with Ctrl or Command. It goes by the character, since Windows and macOS name a key by its
/// place on an American keyboard. Windows sends a control character, and reports AltGr as Ctrl and Alt.
pub fn shortcut(character: char, held: KeyMods) -> Option<char> {
    let is_command = held.ctrl && !held.alt || held.logo;
    match character {
        '\u{1}'..='\u{1a}' if is_command => Some(char::from(character as u8 - 1 + b'a')),
        _ => (is_command && character.is_ascii_alphabetic()).then(|| character.to_ascii_lowercase()),
    }
}

pub fn shortcut_letter_of(key: KeyCode) -> Option<char> {
    use KeyCode::{A, C, Q, S, V, X, Z};
    let letters = [A, C, Q, S, V, X, Z].into_iter().zip("acqsvxz".chars());
    letters.into_iter().find(|(code, _)| *code == key).map(|(_, letter)| letter)
}

/// The modifiers once `key` has gone down or up; on X11 an event tells how they were before it.
pub fn modifiers_after(key: KeyCode, is_down: bool, before: KeyMods) -> Modifiers {
    let held = |was, keys: [KeyCode; 2]| u8::from(if keys.contains(&key) { is_down } else { was });
    Modifiers(
        held(before.shift, [KeyCode::LeftShift, KeyCode::RightShift])
            + 2 * held(before.ctrl, [KeyCode::LeftControl, KeyCode::RightControl])
            + 4 * held(before.alt, [KeyCode::LeftAlt, KeyCode::RightAlt]),
    )
}

pub fn button_of(button: MouseButton) -> Option<Button> {
    match button {
        MouseButton::Left => Some(Button::Left),
        MouseButton::Middle => Some(Button::Middle),
        MouseButton::Right => Some(Button::Right),
        MouseButton::Unknown => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_shift_makes_a_capital() {
        let typed = |text: &str, shift| -> String {
            text.chars()
                .map(|character| without_caps_lock(character, KeyMods { shift, ..KeyMods::default() }))
                .collect()
        };
        assert_eq!(typed("aAÄЖß1", false), "aaäжß1");
        assert_eq!(typed("aAÄжèµ!", true), "AAÄЖèµ!");
    }

    #[test]
    fn only_the_letter_q_quits_whatever_the_layout() {
        let (none, is_quit) = (KeyMods::default(), |character, held| shortcut(character, held) == Some('q'));
        let (ctrl, command) = (KeyMods { ctrl: true, ..none }, KeyMods { logo: true, ..none });
        assert!(is_quit('q', ctrl) && is_quit('\u{11}', ctrl) && is_quit('q', command) && !is_quit('q', none));
        // The key in Q's place types `@` with AltGr on a German keyboard, and `a` on a French one.
        assert!(!is_quit('@', KeyMods { alt: true, ..ctrl }) && !is_quit('\u{1}', ctrl) && !is_quit('a', command));
    }
}
