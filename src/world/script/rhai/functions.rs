//! What Rhai can do to the world: send, wait, log, create, and act as a command would.

use rhai::{Dynamic, Engine, Map, NativeCallContext};

use super::handles::Handle;
use super::values::{all_from_rhai, from_rhai, to_rhai};
use super::{Bridge, Fallible, throw};
use crate::diagnostic::{Problem, Result, Span, one_of, quoted};
use crate::scene::vocabulary::ElementSpec;
use crate::scene::{Action, Fields, Formula, Target};
use crate::value::{Message, Text, Value};
use crate::world::core::{Effect, NodeId};
use crate::world::edit;
use crate::world::script::Call;
use crate::world::script::actions::{hosts, send_udp};
use crate::world::state::State;
use crate::world::systems::timers::Task;

/// How each function is called. The message about a call that fits no function quotes these.
pub const USAGES: &[&str] = &[
    "send(name, args…)",
    "udp(host, address, args…)",
    "after(seconds, message)",
    "cancel(message)",
    "log(id, values…)",
    "create(template, #{ … })",
    "constant(id)",
    "config(name)",
    "act(action, #{ … })",
    "nodes(pattern)",
    "rand(a, b)",
    "shuffle(array)",
    "vec3(x, y, z)",
    "hsl(hue, saturation, lightness)",
    "part(id)",
    "remove()",
    "release()",
    "push(impulse)",
    "play()",
    "stop()",
    "print(value)",
];

pub(super) fn register(engine: &mut Engine, bridge: &Bridge) {
    let [a, b, c, d, e, f, g, h, i] = std::array::from_fn(|_| bridge.clone());
    let print = |world: &Bridge, text: &str| {
        // Rhai lets no error out of `print`, so a loop that prints too much goes on. Asking for room first
        // spares it a copy of each text that is refused.
        let printed = world.with(|state, call| {
            let fits = state.core.mailbox.has_room(text.len() as u64, &state.scene().limits);
            Ok(fits.and_then(|()| state.core.emit(Effect::Console(state.core.named(call.node), text.into()))))
        });
        if let Ok(Err(problem)) = printed
            && let Ok((runtime, running)) = world.context()
        {
            runtime.state_mut().core.fault(problem, &running.compiled.code.start());
        }
    };
    let no_sleep = || -> Fallible<()> {
        Err(throw(Problem::new("a script cannot sleep").hint("use `after(seconds, \"message\")`")))
    };
    engine
        .register_type_with_name::<Problem>("error")
        .register_fn("to_string", |problem: Problem| problem.message.clone())
        .register_fn("print", |problem: Problem| problem.message.clone())
        .on_print(move |text| print(&a, text))
        .on_debug(move |text, _, _| print(&b, text))
        .register_fn("sleep", move |_: i64| no_sleep())
        .register_fn("sleep", move |_: f64| no_sleep())
        .register_fn("create", move |template: &str| create(&c, template, Map::new()))
        .register_fn("create", move |template: &str, settings: Map| create(&d, template, settings))
        .register_fn("act", move |context: NativeCallContext, name: &str| act(&e, &context, name, Map::new()))
        .register_fn("act", move |context: NativeCallContext, name: &str, settings: Map| {
            act(&f, &context, name, settings)
        })
        .register_fn("constant", move |name: &str| {
            let moment = g.context()?.1.moment;
            g.with(|state, _| match state.scene().constants.get(name, moment)? {
                Value::Text(text) => Ok(to_rhai(&Value::from_word(&text))),
                value => Ok(to_rhai(&value)),
            })
        })
        .register_fn("cancel", move |name: &str| {
            let is_named = |message: &Message| {
                crate::value::pattern::matches_name(name, &message.name) || message.to_string() == name
            };
            h.with(|state, call| {
                state.systems.timers.cancel(
                    &mut state.core,
                    call.node,
                    |task| matches!(task, Task::Message(event) if is_named(&event.message)),
                );
                Ok(())
            })
        });
    // Rhai has no functions with any number of arguments, but it asks here before it gives up.
    #[expect(deprecated, reason = "Rhai marks its volatile calls this way; it has no other for this")]
    engine.on_missing_function(move |name, arguments, _, _| {
        let arguments: Vec<&Dynamic> = arguments.iter().map(|argument| &**argument).collect();
        let done = i
            .0
            .memory
            .leaving_out(|| i.with(|state, call| call_with_any_count(&i, state, call, name, &arguments).transpose()));
        done.map(|done| done.map(|()| Dynamic::UNIT))
    });
}

fn call_with_any_count(
    bridge: &Bridge,
    state: &mut State,
    call: Call,
    name: &str,
    arguments: &[&Dynamic],
) -> Option<Result<()>> {
    let (first, rest) = arguments.split_first()?;
    let values = |state: &State| all_from_rhai(rest.iter().copied(), state);
    let message = |state: &State| Message::from_words(&values(state)?);
    let mut attempt = || match name {
        "send" if let Some(handle) = first.read_lock::<Handle>() => {
            let (node, event) = (handle.node(state)?, call.event.leading_to(message(state)?, call.node));
            state.core.send(node, event).map(Some)
        }
        "udp" if !rest.is_empty() => {
            let (hosts, message) = (hosts(state.scene(), &first.to_string(), true)?, message(state)?);
            send_udp(&mut state.core, &hosts, message, &Text::default(), call).map(Some)
        }
        "after" if !rest.is_empty() => {
            let task = Task::Message(call.event.leading_to(message(state)?, call.node));
            let seconds = from_rhai(first, state)?.as_number()?;
            state.systems.timers.delay(&mut state.core, call.node, call.event, seconds, task).map(Some)
        }
        "log" if first.is_string() => log(state, &first.to_string(), &values(state)?, &bridge.running_span()).map(Some),
        _ => Ok(None),
    };
    attempt().transpose()
}

/// A row of the wrong length is written all the same, since it may be a result that cannot be had again.
fn log(state: &mut State, id: &str, values: &Value, script: &Span) -> Result<()> {
    let log = state.scene().log(id)?.clone();
    let (count, columns) = (values.count(), log.columns.len());
    if columns != 0 && count != columns {
        let problem = Problem::new(format!("this row does not fit the columns of the log {}", quoted(id)));
        let hint = format!(
            "give a value for each of {}, and not {count}; a vector counts as three",
            quoted(log.columns.join(", "))
        );
        state.core.fault(problem.hint(hint), script);
    }
    state.core.emit(Effect::Log { log, row: crate::wire::csv_row(values.items()) })
}

fn create(bridge: &Bridge, template: &str, settings: Map) -> Fallible<Dynamic> {
    bridge.0.memory.leaving_out(|| make_and_set_up(bridge, template, settings))
}

fn make_and_set_up(bridge: &Bridge, template: &str, mut settings: Map) -> Fallible<Dynamic> {
    let (node, made) = bridge.with(|state, call| {
        let id = settings.remove("id").map(|id| from_rhai(&id, state)).transpose()?.map(|id| id.to_text());
        let parent = settings.remove("parent").map_or(Ok(NodeId::ROOT), |parent| node_from(&parent, state, call))?;
        let node = edit::create_for(state, call.node, template, parent, id, call.event)?;
        Ok((node, state.core.nodes().subtree(node)))
    })?;
    let apply = || {
        bridge.with(|state, _| {
            settings.iter().try_for_each(|(name, value)| state.set_named(node, name, &from_rhai(value, state)?))
        })
    };
    // The settings go in first so that the template's expressions see them, and again last so that they win.
    apply().inspect_err(|_| _ = bridge.with(|state, _| edit::remove(state, node)))?;
    bridge.context()?.0.set_up(&made);
    apply().map(|()| Handle::on(node))
}

fn node_from(value: &Dynamic, state: &State, call: Call) -> Result<NodeId> {
    value
        .read_lock::<Handle>()
        .map_or_else(|| state.core.require(&value.to_string(), call.node), |handle| handle.node(state))
}

fn act(bridge: &Bridge, context: &NativeCallContext, name: &str, mut settings: Map) -> Fallible<()> {
    let (runtime, running) = bridge.context()?;
    let span = bridge.0.lines.span(&running.compiled.code, context.call_position());
    let (actions, target) = bridge.with(|state, _| {
        let names = || ElementSpec::all().filter(|spec| spec.is_action()).map(|spec| spec.name);
        let spec = ElementSpec::find(name).filter(|spec| spec.is_action()).ok_or_else(|| {
            Problem::new(format!("{} is no elementary action", quoted(name)))
                .hint(format!("write {}", one_of(names())))
                .suggest(name, names())
        })?;
        let target = settings.remove("target").map(|target| {
            let address = target
                .read_lock::<Handle>()
                .map(|handle| handle.node(state).map(|node| state.address(node)))
                .transpose()?;
            let name = address.unwrap_or_else(|| target.to_string().into());
            let is_multiple = crate::value::pattern::is_pattern(&name);
            Ok(Target { name: Formula::constant(Value::Text(name), &span), is_host: spec.is_for_hosts(), is_multiple })
        });
        let actions = Action::from_fields(&fields_from(spec, &settings, state, &span)?)
            .map_err(|diagnostic| diagnostic.problem)?;
        Ok((actions, target.transpose()?))
    })?;
    let perform = || runtime.perform_all(&actions, target.as_ref(), Call { node: running.node, event: &running.event });
    // Rhai counts calls afresh for a handler that this leads to, so those made so far count as nesting.
    runtime
        .nested(context.call_level().saturating_sub(1) as u64, || span.clone(), perform)
        .map_err(|(problem, _)| throw(problem))
}

/// A map's entries are attributes, and a map inside it is a child element.
fn fields_from(spec: &'static ElementSpec, settings: &Map, state: &State, span: &Span) -> Result<Fields> {
    let mut fields = Fields::new(spec, span.clone());
    for (name, value) in settings {
        if let Some(inner) = value.read_lock::<Map>() {
            let child = ElementSpec::find(name).filter(|child| child.can_be_set() && spec.can_hold(child));
            fields.children.push(fields_from(child.ok_or_else(|| spec.lacks_child(name))?, &inner, state, span)?);
            continue;
        }
        let (attribute, value) =
            (spec.attribute(name).ok_or_else(|| spec.lacks_attribute(name))?, from_rhai(value, state)?);
        let value = if attribute.kind.is_numeric() { value } else { attribute.kind.convert(&value)? };
        fields.written.push((attribute, Formula::constant(value, span)));
    }
    match spec
        .attributes()
        .find(|it| it.need == crate::scene::vocabulary::Need::Required && fields.written(*it).is_none())
    {
        Some(missing) => Err(Problem::new(format!("`{}` needs `{}`", spec.name, missing.name))
            .hint(format!("pass `#{{ {}: … }}`", missing.name))),
        None => Ok(fields),
    }
}
