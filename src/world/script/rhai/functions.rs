//! What Rhai can do to the world: send, wait, log, create, and act as a command would.

use rhai::{Dynamic, Engine, Map, NativeCallContext};

use super::handles::Handle;
use super::values::{all_from_rhai, from_rhai, to_rhai};
use super::{Bridge, Fallible, throw};
use crate::diagnostic::{Problem, Result, Span, one_of, quoted};
use crate::expand::lacks_data;
use crate::scene::vocabulary::{ElementSpec, Need};
use crate::scene::{Action, Duty, Fields, Formula, Target, local_time, loosely};
use crate::value::pattern::{is_pattern, matches_name};
use crate::value::{Message, Text, Value};
use crate::world::core::{Effect, NodeId};
use crate::world::edit;
use crate::world::script::Call;
use crate::world::script::expressions::constant;
use crate::world::script::udp::{hosts, send_udp};
use crate::world::state::State;
use crate::world::systems::timers::Task;

pub(super) fn register_print(engine: &mut Engine, bridge: Bridge) -> &mut Engine {
    let print = move |text: &str| {
        // Rhai lets no error out of `print`, so a loop that prints too much goes on. Asking for room first
        // spares it a copy of each text that is refused.
        let printed = bridge.with(|state, call| {
            let fits = state.core.mailbox.has_room(text.len() as u64, &state.scene().limits);
            Ok(fits.and_then(|()| state.core.emit(Effect::Console(state.core.named(call.node), text.into()))))
        });
        if let Ok(Err(problem)) = printed
            && let Ok((runtime, running)) = bridge.context()
        {
            runtime.state_mut().core.fault(problem, &running.compiled.code.start());
        }
    };
    engine.on_print(print.clone()).on_debug(move |text, _, _| print(text))
}

/// Rhai has no functions with any number of arguments, but it asks here before it gives up.
pub(super) fn register_variadic(engine: &mut Engine, bridge: Bridge) {
    #[expect(deprecated, reason = "Rhai marks its volatile calls this way; it has no other for this")]
    engine.on_missing_function(move |name, arguments, _, _| {
        let arguments: Vec<&Dynamic> = arguments.iter().map(|argument| &**argument).collect();
        let attempt =
            || bridge.with(|state, call| call_with_any_count(&bridge, state, call, name, &arguments).transpose());
        bridge.0.memory.leaving_out(attempt).map(|done| done.map(|()| Dynamic::UNIT))
    });
}

pub(super) fn read_constant(bridge: &Bridge, name: &str) -> Fallible<Dynamic> {
    let moment = bridge.context()?.1.moment;
    bridge.with(|state, call| {
        match state.scene().constants.get(name, moment).and_then(|it| constant(state, &it, call))? {
            Value::Text(text) => Ok(to_rhai(&Value::from_word(&text))),
            value => Ok(to_rhai(&value)),
        }
    })
}

pub(super) fn cancel(bridge: &Bridge, name: &str) -> Fallible<()> {
    let is_named = |message: &Message| matches_name(name, &message.name) || message.to_string() == name;
    bridge.with(|state, call| {
        let is_meant = |task: &mut Task| matches!(task, Task::Message(event) if is_named(&event.message));
        state.systems.timers.cancel(&mut state.core, call.node, is_meant);
        Ok(())
    })
}

pub(super) fn rows(state: &State, id: &str) -> Result<rhai::Array> {
    let all = &state.scene().data;
    let table = all.get(id).ok_or_else(|| lacks_data(id, all.keys()))?;
    let row =
        |row: &Vec<Value>| table.columns.iter().map(|it| it.as_str().into()).zip(row.iter().map(to_rhai)).collect();
    Ok(table.rows.iter().map(row).map(Dynamic::from_map).collect())
}

pub(super) fn calendar(state: &State) -> Map {
    let time = local_time(state.core.zone(), state.wall_time());
    let fields: [(&str, i64); 7] = [
        ("year", time.year().into()),
        ("month", time.month().into()),
        ("day", time.day().into()),
        ("weekday", time.weekday().to_monday_one_offset().into()),
        ("hour", time.hour().into()),
        ("minute", time.minute().into()),
        ("second", time.second().into()),
    ];
    fields.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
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

pub(super) fn create(bridge: &Bridge, template: &str, settings: Map) -> Fallible<Dynamic> {
    bridge.0.memory.leaving_out(|| make_and_set_up(bridge, template, settings))
}

fn make_and_set_up(bridge: &Bridge, template: &str, mut settings: Map) -> Fallible<Dynamic> {
    let (node, made) = bridge.with(|state, call| {
        let id = settings.remove("id").map(|id| from_rhai(&id, state)).transpose()?.map(|id| id.to_text());
        let parent = settings.remove("parent").map_or(Ok(NodeId::ROOT), |parent| node_from(&parent, state, call))?;
        let node = edit::create_for(state, call.node, template, parent, id, call.event)?;
        check_parameters(state, node, &mut settings, &bridge.running_span())
            .inspect_err(|_| _ = discard(state, node))?;
        Ok((node, state.core.nodes().subtree(node)))
    })?;
    let apply = || {
        bridge.with(|state, _| {
            settings.iter().try_for_each(|(name, value)| state.set_named(node, name, &from_rhai(value, state)?))
        })
    };
    // The settings go in first so that the template's expressions see them, and again last so that they win.
    apply().inspect_err(|_| _ = bridge.with(|state, _| discard(state, node)))?;
    bridge.context()?.0.set_up(&made);
    apply().map(|()| Handle::on(node))
}

/// Removes a copy whose settings were refused. It has not had its stored values, so its own must not replace them.
fn discard(state: &mut State, top: NodeId) -> Result<()> {
    let nodes = state.subtree(top);
    state.systems.persistence.forget(&nodes);
    edit::remove(state, top)
}

/// Holds the settings of `create` to what a component declares. One that it does not have is left out with a warning.
fn check_parameters(state: &mut State, node: NodeId, settings: &mut Map, script: &Span) -> Result<()> {
    let Some(Duty::Component(component)) = state.core[node].duty().cloned() else { return Ok(()) };
    if let Some(name) = component.required.iter().find(|name| !settings.contains_key(name.as_str())) {
        return Err(Problem::new(format!("this component needs the parameter {}", quoted(name)))
            .hint(format!("pass `#{{ {name}: … }}`")));
    }
    for (name, fixed) in &component.fixed {
        if settings
            .get(name.as_str())
            .map(|given| from_rhai(given, state))
            .transpose()?
            .is_some_and(|given| loosely(given) != *fixed)
        {
            return Err(Problem::new(format!(
                "the parameter {} is needed at load, so `create` cannot change it",
                quoted(name)
            ))
            .hint("give it with `use`, or keep it out of ids, files, `repeat` and `test`"));
        }
    }
    settings.retain(|name, _| state.property(node, name).map_err(|problem| state.core.fault(problem, script)).is_ok());
    Ok(())
}

fn node_from(value: &Dynamic, state: &State, call: Call) -> Result<NodeId> {
    value
        .read_lock::<Handle>()
        .map_or_else(|| state.core.require(&value.to_string(), call.node), |handle| handle.node(state))
}

pub(super) fn act(bridge: &Bridge, context: &NativeCallContext, name: &str, mut settings: Map) -> Fallible<()> {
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
            let is_multiple = is_pattern(&name);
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
    match spec.attributes().find(|it| it.need == Need::Required && fields.written(*it).is_none()) {
        Some(missing) => Err(Problem::new(format!("`{}` needs `{}`", spec.name, missing.name))
            .hint(format!("pass `#{{ {}: … }}`", missing.name))),
        None => Ok(fields),
    }
}
