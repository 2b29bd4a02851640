//! Turns the keyboard into inputs: for the scene's keys, for a field of the overlay, or for the inspector.

use std::time::Instant;

use miniquad::{KeyCode, KeyMods};

use super::platform::{InputKind, WindowSystem};
use super::{Window, keys};
use crate::value::{Input, Modifiers, key_named};

impl Window {
    fn is_typing_in_inspector(&self) -> bool {
        self.inspector.is_open && self.gui.egui_ctx().wants_keyboard_input()
    }

    fn is_typing_in_field(&self) -> bool {
        !self.is_typing_in_inspector() && self.run.playback.world.state().overlay().is_typing()
    }

    pub(super) fn take_character(&mut self, character: char, held: KeyMods) {
        // Only the key that follows tells whether this character ends a dead key's sequence.
        if self.desktop.system == WindowSystem::X11 {
            self.character_of_next_key = Some(character);
        } else {
            self.type_character(character, held);
        }
    }

    fn type_character(&mut self, character: char, held: KeyMods) {
        let as_key = keys::without_caps_lock(character, held);
        match keys::shortcut(character, held) {
            Some('q') if self.kiosk.is_none() => self.quit(),
            Some('s') if self.inspector.is_open => self.inspector.save(&mut self.run),
            Some('z') if self.inspector.is_open && !self.is_typing_in_inspector() => self.inspector.undo(&mut self.run),
            _ if self.is_typing_in_inspector() => self.gui.char_event(character),
            Some(letter) if self.is_typing_in_field() => self.edit_field(letter),
            _ if !keys::is_printable(character) => {}
            _ if as_key != character && self.is_typing_in_field() => {
                self.push(Input::Paste(character.to_string().into()))
            }
            _ => {
                let inputs = key_named(&as_key.to_string()).map(|key| self.keyboard.character(key));
                self.push_stamped(Instant::now(), inputs.unwrap_or_default());
            }
        }
    }

    /// Carries out Ctrl or Command with a letter. The clipboard is outside the world, so only its text is an input.
    fn edit_field(&mut self, letter: char) {
        let selected = self.run.playback.world.state().overlay().selected_text().to_owned();
        if matches!(letter, 'c' | 'x') && !selected.is_empty() {
            self.clipboard.set(&selected);
        }
        let inputs = match letter {
            'a' => vec![Input::Modifiers(Modifiers::CONTROL), Input::Key("a".into()), Input::Modifiers(self.modifiers)],
            'v' => Vec::from_iter(self.clipboard.get().map(|text| Input::Paste(text.into()))),
            'x' if !selected.is_empty() => vec![Input::Key("delete".into())],
            _ => Vec::new(),
        };
        self.run.pending.inputs.extend(inputs);
    }

    pub(super) fn take_key_down(&mut self, key: KeyCode, before: KeyMods, is_repeat: bool) {
        let composed = self.is_typing_in_field().then(|| self.composer.take_next_key()).flatten();
        let (time, character) = (InputKind::KeyDown.take_time(), self.character_of_next_key.take());
        self.note_modifiers(keys::modifiers_after(key, true, before));
        if let Some(text) = composed {
            return self.run.pending.inputs.extend((!text.is_empty()).then(|| Input::Paste(text.into())));
        }
        // A layout with no Latin letters still has the shortcuts, on the keys where they are in English.
        let latin = keys::shortcut_letter_of(key).filter(|_| before.ctrl && !character.is_some_and(|it| it.is_ascii()));
        character.map(|character| latin.unwrap_or(character)).inspect(|it| self.type_character(*it, before));
        self.note_walking(key, true);
        let mut for_the_scene = None;
        // If the scene binds F1, F2 or F5, it gets that key. Our own use of it then needs Shift.
        let is_ours = |name| self.kiosk.is_none() && (before.shift || !self.run.playback.world.state().binds_key(name));
        match keys::name_of(key) {
            Some("f1") if is_ours("f1") => self.inspector.is_open ^= !is_repeat,
            Some("f2") if is_ours("f2") && self.run.playback.world.state().screens().next().is_some() => {
                self.aligner.is_open ^= !is_repeat
            }
            Some("f5") if is_ours("f5") => self.run.pending.restarts |= !is_repeat,
            _ if self.is_typing_in_inspector() => self.gui.key_down_event(key, before),
            name => for_the_scene = name,
        }
        let inputs = self.keyboard.down(key, for_the_scene);
        self.push_stamped(time, inputs);
        self.run.pacer.is_paused &= self.inspector.is_open;
    }

    pub(super) fn take_key_up(&mut self, key: KeyCode, before: KeyMods) {
        self.note_modifiers(keys::modifiers_after(key, false, before));
        self.note_walking(key, false);
        let inputs = self.keyboard.up(key);
        self.push_stamped(InputKind::KeyUp.take_time(), inputs);
        if self.has_tools_open() {
            self.gui.key_up_event(key, before);
        }
    }

    fn note_modifiers(&mut self, modifiers: Modifiers) {
        if std::mem::replace(&mut self.modifiers, modifiers) != modifiers {
            self.push(Input::Modifiers(modifiers));
        }
    }

    fn note_walking(&mut self, key: KeyCode, is_down: bool) {
        let name = keys::walking_name_of(key).filter(|_| !is_down || !self.is_typing_in_inspector());
        let walk = name.and_then(|name| self.walking_keys.note(name, is_down, &self.run.playback.world.state()));
        self.run.pending.inputs.extend(walk);
    }
}
