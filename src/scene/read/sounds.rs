//! Finds the sounds that can never be heard.

use super::Reader;
use crate::diagnostic::Problem;
use crate::expand::Site;
use crate::scene::Fields;

impl<'a> Reader<'a, '_> {
    pub(super) fn check_sound(&mut self, site: &Site<'a>, fields: &Fields) {
        if fields.value("placed").is_some() && !fields.flag("placed") {
            self.warn_of_idle(site, &["reach"], "a sound with no place");
        }
        if fields.number("end").zip(fields.number("begin")).is_some_and(|(end, begin)| end <= begin) {
            let problem = Problem::new("this sound ends before it begins")
                .hint("`end` is a time and not a length; for a sound that waits, leave out both");
            self.context.warn(site, problem, fields.span_of("end"));
        }
        if fields.number("source").is_some_and(|source| source < 1.0) {
            let problem = Problem::new("a spatializer is not told of this sound").hint("number its `source` from 1");
            self.context.warn(site, problem, fields.span_of("source"));
        }
        match (fields.written("href"), fields.written("source")) {
            (Some(_), _) => {}
            (None, Some(_)) => _ = self.spatialized.get_or_insert(*site),
            (None, None) => {
                let problem = Problem::new("this sound has no file to play")
                    .hint("add `href=\"…\"`, or a `source` for an outside spatializer");
                self.context.warn(site, problem, site.span());
            }
        }
    }

    /// Call once every host is known.
    pub(super) fn check_spatializer(&mut self) {
        if let Some(site) = self.spatialized.filter(|_| self.hosts.iter().all(|host| host.sound_range.is_none())) {
            let problem = Problem::new("this sound has no file, and the scene has no spatializer to play it")
                .hint("add `href=\"…\"`, or give a host `listen_sound_messages=\"true\"`");
            self.context.warn(&site, problem, site.span());
        }
    }
}
