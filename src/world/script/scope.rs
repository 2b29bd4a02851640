//! What expressions see of a running scene.

use super::{Call, Outcome};
use crate::diagnostic::{Limits, Problem, Result, Span};
use crate::expr::{Fact, Scope};
use crate::scene::Formula;
use crate::value::Value;
use crate::world::{NodeId, State};

struct Live<'a> {
    state: &'a mut State,
    call: Call<'a>,
    span: &'a Span,
}

impl Scope for Live<'_> {
    fn variable(&mut self, node: Option<&str>, name: &str) -> Result<Value> {
        let node = node.map_or(Ok(self.call.node), |node| self.state.require_for(node, self.call.node, self.span))?;
        self.state.get_named(node, name)
    }

    fn fact(&mut self, fact: Fact) -> Result<Value> {
        self.state.fact(fact, self.call)
    }

    fn random(&mut self) -> f64 {
        self.state.random.f64()
    }

    fn limits(&self) -> &Limits {
        &self.state.scene.limits
    }
}

impl State {
    #[inline]
    pub(in crate::world) fn evaluate(&mut self, formula: &Formula, call: Call) -> Outcome<Value> {
        formula
            .expr
            .eval(&mut Live { state: self, call, span: &formula.span })
            .map_err(|problem| (problem, formula.span.clone()))
    }

    pub(in crate::world) fn number(&mut self, formula: &Formula, call: Call) -> Outcome<f64> {
        self.evaluate(formula, call)?.as_number().map_err(|problem| (problem, formula.span.clone()))
    }

    /// Like `require`, but spends no time on a suggestion for a place that has had its warning.
    #[inline]
    pub(super) fn require_for(&self, reference: &str, from: NodeId, span: &Span) -> Result<NodeId> {
        self.find(reference, from)
            .ok_or_else(|| if self.has_faulted(span) { Problem::missing("") } else { self.lacks_node(reference) })
    }

    pub(in crate::world) fn fact(&self, fact: Fact, call: Call) -> Result<Value> {
        let (event, mouse) = (call.event, &self.sensors.mouse);
        // An address, not an id, so that a reply finds the very copy that sent.
        let address = |node: Option<NodeId>| {
            node.filter(|node| self.graph.get(*node).is_some())
                .map_or(Value::NOTHING, |node| Value::Text(self.address(node)))
        };
        Ok(match fact {
            Fact::Argument(position) => return event.message.argument(position),
            Fact::Now => self.now().into(),
            Fact::Frame => Value::Int(self.frame as i64),
            Fact::Sender => address(event.sender),
            Fact::Other => address(event.other),
            Fact::Point => event.point.into(),
            Fact::Delta => event.delta.into(),
            Fact::Key => event.key.as_deref().cloned().map_or(Value::NOTHING, Value::Text),
            Fact::Speed => Value::from_f32(event.speed),
            Fact::DueTime => event.time.into(),
            Fact::MouseX => Value::from_f32(mouse.position.x),
            Fact::MouseY => Value::from_f32(mouse.position.y),
            Fact::MouseButton => Value::Int(mouse.buttons.first().map_or(0, |button| *button as i64 + 1)),
            Fact::MouseModifier => Value::Int(mouse.modifiers.0.into()),
            Fact::WindowWidth => Value::Int(self.camera.size.x.into()),
            Fact::WindowHeight => Value::Int(self.camera.size.y.into()),
            Fact::WallTime => self.wall_time().into(),
        })
    }
}
