//! Reads VC's `<physical>`, which stands inside a shape and sets attributes of its node.

use glam::DVec3;

use super::Reader;
use super::attributes::When;
use super::builder::NodeBuilder;
use crate::expand::Expanded;
use crate::scene::NodeAttribute;
use crate::scene::vocabulary::{Tag, physical};
use crate::value::Value;

impl<'a> Reader<'a, '_> {
    pub(super) fn physical(&mut self, element: &Expanded<'a>, builder: &mut NodeBuilder) -> Option<()> {
        use physical::{ANGULAR_SPEED, AXIS1, AXIS2, AXIS3, DX_PHYS, DY_PHYS, DZ_PHYS, MASS};
        let fields = self.leaf(Tag::Physical.spec(), element, When::Load)?;
        let number = |key| fields.get::<Option<f64>>(key).unwrap_or_default();
        let velocity = DVec3::from([DX_PHYS, DY_PHYS, DZ_PHYS].map(number));
        let spin = DVec3::from([AXIS1, AXIS2, AXIS3].map(number)).normalize_or_zero() * number(ANGULAR_SPEED);
        if spin == DVec3::ZERO && number(ANGULAR_SPEED) != 0.0 {
            self.warn_of_no_effect(&element.site, &[ANGULAR_SPEED.spec], "a body with no axis to spin about");
        }
        let unless_still = |vector| (vector != DVec3::ZERO).then_some(Value::Vector(vector));
        let values = [
            (NodeAttribute::Mass, fields.get(MASS).map(Value::Number)),
            (NodeAttribute::Velocity, unless_still(velocity)),
            (NodeAttribute::Spin, unless_still(spin)),
        ];
        values
            .iter()
            .filter(|(_, value)| value.is_some())
            .try_for_each(|(attribute, value)| builder.attributes.set(*attribute, value.as_ref()).ok())
    }
}
