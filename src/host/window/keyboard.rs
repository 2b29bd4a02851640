//! Pairs each character with the key that typed it, so that letting the key go can name that character.

use miniquad::KeyCode;

use crate::value::{Input, Text};

#[derive(Default)]
pub struct Keyboard {
    /// X11 tells of a character before its key. The other systems tell of the key first.
    has_characters_first: bool,
    waiting_character: Option<Text>,
    waiting_key: Option<KeyCode>,
    /// Each held key, with the name under which the scene knows it.
    held: Vec<(KeyCode, Text)>,
}

impl Keyboard {
    pub fn new(has_characters_first: bool) -> Self {
        Self { has_characters_first, ..Self::default() }
    }

    pub fn character(&mut self, name: Text) -> Vec<Input> {
        if self.has_characters_first {
            self.waiting_character = Some(name);
            return Vec::new();
        }
        match self.waiting_key.take() {
            Some(code) => self.hold(code, name),
            // No key of its own has typed it, as with an input method.
            None => vec![Input::Key(name)],
        }
    }

    /// `name` is `None` for a key that comes as a character, or that is not for the scene.
    pub fn down(&mut self, code: KeyCode, name: Option<&str>) -> Vec<Input> {
        let name = name.map(Text::from).or(self.waiting_character.take());
        self.waiting_key = name.is_none().then_some(code);
        name.map_or_else(Vec::new, |name| self.hold(code, name))
    }

    pub fn up(&mut self, code: KeyCode) -> Vec<Input> {
        self.waiting_key.take_if(|waiting| *waiting == code);
        self.held.extract_if(.., |(held, _)| *held == code).map(|(_, name)| Input::KeyUp(name)).collect()
    }

    /// The scene lets go of its keys itself when the window loses the focus.
    pub fn forget(&mut self) {
        self.held.clear();
    }

    fn hold(&mut self, code: KeyCode, name: Text) -> Vec<Input> {
        let mut inputs = Vec::new();
        // Shift may change a key's name while it is held.
        if !self.held.contains(&(code, name.clone())) {
            inputs = self.up(code);
            self.held.push((code, name.clone()));
        }
        inputs.push(Input::KeyDown(name));
        inputs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_goes_up_under_the_name_that_it_typed_whichever_is_told_first() {
        for has_characters_first in [true, false] {
            let mut keyboard = Keyboard::new(has_characters_first);
            let mut press = |name: &str| match has_characters_first {
                true => [keyboard.character(name.into()), keyboard.down(KeyCode::A, None)].concat(),
                false => [keyboard.down(KeyCode::A, None), keyboard.character(name.into())].concat(),
            };
            assert_eq!(press("a"), [Input::KeyDown("a".into())]);
            assert_eq!(press("a"), [Input::KeyDown("a".into())]);
            assert_eq!(press("A"), [Input::KeyUp("a".into()), Input::KeyDown("A".into())]);
            assert_eq!(keyboard.up(KeyCode::A), [Input::KeyUp("A".into())]);
        }
    }
}
