//! Elementary actions. Each is a verb and operands, so that the operands can be evaluated now
//! and the verb carried out later. XML and Rhai's `act` build them through one function.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::vocabulary::{AttributeSpec, ElementSpec};
use super::{Fields, Formula};
use crate::diagnostic::{Diagnostic, Problem, Span, quoted};
use crate::value::{Arithmetic, Message, Text, Value};

#[derive(Clone)]
pub struct Action {
    pub verb: Verb,
    pub operands: SmallVec<[Formula; 2]>,
    pub span: Span,
    /// Worked out when it first runs.
    fixed: OnceLock<Option<Box<Fixed>>>,
}

/// The operands of an action that has only constant ones, and the message that they spell.
#[derive(Clone)]
pub struct Fixed {
    pub operands: Box<[Value]>,
    pub message: Option<Message>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verb {
    SetState,
    /// With no operand, these pass on the message being answered.
    Send,
    Execute,
    Udp {
        types: Text,
    },
    /// Operands: the name, the value, and for one item of a table its position.
    SetVariable(Option<Arithmetic>),
    /// Operands: an id and a position that narrow the place, and then a value for each attribute.
    Set {
        operator: Option<Arithmetic>,
        place: Place,
        attributes: Vec<&'static AttributeSpec>,
    },
    SetViewpoint,
    Flush,
    Exit,
    Console,
    Caption,
    LogLine,
    Screenshot,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Node,
    /// The part of this kind with that id; or else the first, or all if they are sounds.
    Part(&'static ElementSpec),
    /// The part at this index of the node.
    PartAt(usize),
    /// The channels of this appearance attribute.
    Material(&'static str, Parts),
    Schedule,
    /// The particle whose index is the narrowing position.
    Particle,
    /// The first part of this kind, on whichever node.
    Anywhere(&'static ElementSpec),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parts {
    AllShapes,
    At(usize),
    /// As for [`Place::Part`].
    Like(&'static ElementSpec),
}

impl Verb {
    pub fn is_for_nodes(&self) -> bool {
        match self {
            Self::Set { place, .. } => !matches!(place, Place::Anywhere(_)),
            verb => matches!(verb, Self::SetState | Self::Send | Self::Execute | Self::SetVariable(_) | Self::Flush),
        }
    }
}

impl PartialEq for Action {
    fn eq(&self, other: &Self) -> bool {
        self.verb == other.verb && self.operands == other.operands
    }
}

impl Action {
    pub fn new(verb: Verb, operands: SmallVec<[Formula; 2]>, span: Span) -> Self {
        Self { verb, operands, span, fixed: OnceLock::new() }
    }

    #[inline]
    pub fn fixed(&self) -> Option<&Fixed> {
        let work_out = || {
            let operands: Box<[_]> =
                self.operands.iter().map(|it| it.expr.constant().cloned()).collect::<Option<_>>()?;
            let words = operands.first().filter(|_| self.verb == Verb::Send);
            Some(Box::new(Fixed { message: words.and_then(|words| Message::from_words(words).ok()), operands }))
        };
        self.fixed.get_or_init(work_out).as_deref()
    }

    /// What an elementary action's element amounts to: a setter with several children is several.
    pub fn from_fields(fields: &Fields) -> Result<Vec<Self>, Box<Diagnostic>> {
        let operator = operator_of(fields);
        let one = |verb, names: &[&str]| {
            let operands = names.iter().filter(|name| fields.written(name).is_some() || **name == "value");
            Ok(vec![Self::new(verb, operands.map(|name| fields.formula(name)).collect(), fields.span.clone())])
        };
        let value = &["value"];
        match fields.spec.name {
            "set_internal_state" => one(Verb::SetState, value),
            "send_message" => one(Verb::Send, value),
            "execute_message" => one(Verb::Execute, value),
            "forward_message" => one(Verb::Send, &[]),
            "send_message_udp" => one(Verb::Udp { types: osc_types(fields)? }, value),
            "forward_message_udp" => one(Verb::Udp { types: osc_types(fields)? }, &[]),
            "set_node_scalar_value" | "set_node_table_value" => {
                one(Verb::SetVariable(operator), &["id", "value", "index"])
            }
            "set_current_viewpoint" => one(Verb::SetViewpoint, value),
            "flush_delayed_actions" => one(Verb::Flush, &[]),
            "exit" => one(Verb::Exit, &[]),
            "write_console" => one(Verb::Console, value),
            "write_message" => one(Verb::Caption, value),
            "write_log_file" => one(Verb::LogLine, value),
            "screenshot" => one(Verb::Screenshot, value),
            _ => {
                let mut actions = Vec::new();
                add_setters(fields, None, fields, &mut actions);
                Ok(actions)
            }
        }
    }

    /// Sets `assignments` at `place`, which nothing narrows.
    pub fn assign(
        place: Place,
        assignments: impl IntoIterator<Item = (&'static AttributeSpec, Formula)>,
        span: &Span,
    ) -> Self {
        let nothing = Formula::constant(Value::NOTHING, span);
        let (attributes, values): (Vec<_>, Vec<_>) = assignments.into_iter().unzip();
        let operands = [nothing.clone(), nothing].into_iter().chain(values).collect();
        Self::new(Verb::Set { operator: None, place, attributes }, operands, span.clone())
    }
}

/// The appearance attribute that a child of a shape or material stands for.
pub fn appearance_named(element: &'static str) -> Option<&'static str> {
    match element {
        "diffuse" => Some("color"),
        name => Some(name).filter(|name| super::shape::is_appearance(name)),
    }
}

fn operator_of(action: &Fields) -> Option<Arithmetic> {
    action.word("operator").chars().next().and_then(Arithmetic::from_symbol)
}

/// `part` is the shape or light that `fields` stands inside, if any.
fn add_setters(action: &Fields, part: Option<&Fields>, fields: &Fields, out: &mut Vec<Action>) {
    let place = match fields.spec.name {
        "set_node_attribute_value" | "node" => Some(Place::Node),
        "schedule" => Some(Place::Schedule),
        "particle" => Some(Place::Particle),
        "tabparticle" => None,
        "window" | "view_volume" => Some(Place::Anywhere(fields.spec)),
        "viewpoint" if action.spec.name == "set_user_attribute_value" => Some(Place::Anywhere(fields.spec)),
        name if let Some(attribute) = appearance_named(name) => {
            Some(Place::Material(attribute, part.map_or(Parts::AllShapes, |part| Parts::Like(part.spec))))
        }
        name if fields.spec.is_action() || name == "material" => None,
        _ => Some(Place::Part(fields.spec)),
    };
    let part = if let Some(Place::Part(_)) = place { Some(fields) } else { part };
    let mut listed: Vec<_> = fields
        .written
        .iter()
        .filter(|(attribute, _)| !matches!(attribute.name, "id" | "operator" | "index"))
        .cloned()
        .collect();
    // A whole colour goes before its channels.
    listed.sort_by_key(|(attribute, _)| attribute.name != "value");
    if let Some(place) = place.filter(|_| !listed.is_empty()) {
        let narrowing = match place {
            Place::Particle => [fields.formula("id"), fields.formula("index")],
            Place::Schedule => [action.formula("variable"), action.formula("index")],
            _ => ["id", "geometry"].map(|name| {
                part.unwrap_or(fields).written(name).cloned().unwrap_or(Formula::constant(Value::NOTHING, &fields.span))
            }),
        };
        let mut setter = Action::assign(place, listed, &fields.span);
        setter.operands[..2].clone_from_slice(&narrowing);
        if let Verb::Set { operator, .. } = &mut setter.verb {
            *operator = operator_of(action);
        }
        out.push(setter);
    }
    fields.children.iter().for_each(|child| add_setters(action, part, child, out));
}

fn osc_types(fields: &Fields) -> Result<Text, Box<Diagnostic>> {
    type_letters(&fields.word("pattern")).map_err(|problem| problem.warning(fields.span_of("pattern")).into())
}

pub fn type_letters(written: &str) -> Result<Text, Problem> {
    let letters: Text = written.chars().filter(|c| !c.is_whitespace() && *c != ',').collect();
    match letters.chars().find(|letter| !"fisdh".contains(*letter)) {
        Some(letter) => Err(Problem::new(format!("{} is not an OSC type", quoted(letter)))
            .hint("write `f` for a number, `i` for a whole one, or `s` for text")),
        None => Ok(letters),
    }
}
