//! The reasons for which a hub refuses a post, and their wording. All three kinds of hub share them.

use smol_str::format_smolstr;

use super::HubLimits;
use crate::diagnostic::quoted;
use crate::value::hub::{HubEvent, HubRequest, Post, Session, Values, avatar_stream};
use crate::value::{Text, Value};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    NotPresent,
    TooLarge(u64),
    NotFinite,
    AnothersAvatar,
    NotANumber,
    Overflow,
    ClientFull(u64),
    RoomFull(u64),
    TooManyWaiting,
}

impl Refusal {
    pub fn event_for(self, post: &Post) -> HubEvent {
        let past = |name, most, counts| format!("past the hub's `{name}` limit of {most} bytes {counts}");
        let why = match self {
            Self::NotPresent => "its sender is not in the room".into(),
            Self::TooLarge(most) => past("post_bytes", most, "in one message"),
            Self::NotFinite => "it holds a number that is not finite".into(),
            Self::AnothersAvatar => "only an avatar's own user can write to its stream".into(),
            Self::NotANumber => "a sum needs one number stored, and one number to add".into(),
            Self::Overflow => "the sum is too large".into(),
            Self::ClientFull(most) => past("client_bytes", most, "stored by one user"),
            Self::RoomFull(most) => past("room_bytes", most, "stored in one room"),
            Self::TooManyWaiting => "too many messages are already waiting for the hub".into(),
        };
        HubEvent::Refused(format_smolstr!("{} on the stream {}: {why}", quoted(&post.name), quoted(&post.stream)))
    }
}

impl HubLimits {
    /// The message for a client that cannot join a full room.
    pub fn room_full_message(&self) -> Text {
        format_smolstr!("the room is at the hub's `users` limit of {}", self.users)
    }
}

impl HubRequest {
    pub fn values(&self) -> &[Value] {
        match self {
            Self::Set(values) | Self::Refresh(values) | Self::Pass(values) => values,
            Self::Add(step) => std::slice::from_ref(step),
        }
    }
}

/// The weight of a named value: an estimate of its memory in bytes. It exceeds the encoded size, and is the same on
/// every machine.
pub(super) fn entry_weight(stream: &str, name: &str, values: &[Value]) -> u64 {
    let texts = values.iter().map(|value| if let Value::Text(text) = value { text.len() } else { 0 });
    (64 + stream.len() + name.len() + 32 * values.len() + texts.sum::<usize>()) as u64
}

pub fn weight(post: &Post) -> u64 {
    entry_weight(&post.stream, &post.name, post.request.values())
}

/// Flattens vectors, colours and lists in a post. Returns a refusal if no room could accept the post.
pub fn validate_post(mut post: Post, max_bytes: u64) -> Result<Post, HubEvent> {
    match &mut post.request {
        HubRequest::Add(Value::Int(_) | Value::Number(_)) => {}
        HubRequest::Add(_) => return Err(Refusal::NotANumber.event_for(&post)),
        HubRequest::Set(values) | HubRequest::Refresh(values) | HubRequest::Pass(values) => {
            if values.iter().any(Value::is_several) {
                *values = values.iter().flat_map(Value::items).collect();
            }
        }
    }
    if post.request.values().iter().any(|value| matches!(value, Value::Number(number) if !number.is_finite())) {
        return Err(Refusal::NotFinite.event_for(&post));
    }
    if weight(&post) > max_bytes {
        return Err(Refusal::TooLarge(max_bytes).event_for(&post));
    }
    Ok(post)
}

pub(super) fn is_anothers_avatar(stream: &str, session: Session) -> bool {
    let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    stream.strip_prefix("Avatar_").is_some_and(is_number) && stream != avatar_stream(session)
}

pub(super) fn sum(stored: &[Value], step: &Value) -> Result<Values, Refusal> {
    let total = match (stored, step) {
        ([], _) => Some(step.clone()),
        ([Value::Int(whole)], Value::Int(step)) => whole.checked_add(*step).map(Value::Int),
        ([number @ (Value::Int(_) | Value::Number(_))], _) => {
            number.as_number().and_then(|number| Value::finite(number + step.as_number()?)).ok()
        }
        _ => return Err(Refusal::NotANumber),
    };
    total.map(|total| [total].into()).ok_or(Refusal::Overflow)
}
