//! Reads VC's forms of the scene's settings: `<environment>` and `<navigation>`.

use super::Reader;
use super::attributes::When;
use crate::expand::Expanded;
use crate::scene::parts::environments::NavigationType;
use crate::scene::vocabulary::{ElementSpec, Tag, ToValue, navigation, scene_settings, udp_local_server, window};
use crate::value::Value;

impl<'a> Reader<'a, '_> {
    /// Reads an `<environment>`, or anything inside one.
    pub(super) fn configure(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<()> {
        if spec.tag == Tag::UdpRemoteClient {
            return self.host(spec, element);
        }
        let (fields, _) = self.partial_fields(spec, &element.site, When::Load);
        let is_other_window =
            element.site.element.attribute(window::TYPE.spec.name).is_some() && fields.written(window::TYPE).is_none();
        match spec.tag {
            Tag::UdpLocalServer => self.listen = self.port(&element.site, &fields, udp_local_server::LOCAL_PORT.spec),
            Tag::Window if !is_other_window => {
                for (attribute, formula) in &fields.written {
                    self.environment.set(attribute, formula.expr.constant()).ok()?;
                }
            }
            _ => {}
        }
        for (spec, child) in self.children(spec, &element.children) {
            self.configure(spec, child);
        }
        Some(())
    }

    /// Reads VC's `<navigation>`.
    pub(super) fn navigation(&mut self, spec: &'static ElementSpec, element: &Expanded<'a>) -> Option<()> {
        let fields = self.leaf(spec, element, When::Load)?;
        let kind = fields.get(navigation::TYPE).map(NavigationType::from).as_value();
        let speed = fields.get(navigation::SPEED).map(Value::Number);
        for (attribute, value) in [(scene_settings::NAVIGATION.spec, kind), (scene_settings::WALK_SPEED.spec, speed)] {
            if value.is_some() {
                self.environment.set(attribute, value.as_ref()).ok()?;
            }
        }
        Some(())
    }
}
