//! Settles `<bind>`: works out the bindings whose inputs have changed, and then those that read them.

use std::sync::Arc;

use super::expressions::{evaluate, number};
use super::{Call, Outcome, report};
use crate::diagnostic::{Limits, Problem, Result, Span};
use crate::expr::{Expr, Fact, Parameter, Scope};
use crate::scene::{Binding, Formula};
use crate::value::{Ease, FRAMES_PER_SECOND, Value};
use crate::world::core::{Core, NodeId, Property, Role};
use crate::world::state::State;
use crate::world::systems::animations::{blend, key_for};
use crate::world::systems::bindings::{Graph, Link, Reading, Smoothing};

/// A chain through transforms or boxes takes one round for each link. One that takes more than this is a cycle.
const MOST_ROUNDS: usize = 32;

pub fn settle(state: &mut State) {
    if !state.scene().has_bindings && state.systems.bindings.graph.links.is_empty() {
        return;
    }
    state.refresh();
    let mut graph = std::mem::take(&mut state.systems.bindings.graph);
    follow_nodes(state, &mut graph);
    let frame = state.frame();
    let is_due = |link: &mut u32| graph.links[*link as usize].smoothing.as_ref().is_none_or(|it| it.frame != frame);
    graph.moving.extract_if(.., is_due).for_each(|link| graph.stale.insert(link as usize));
    for round in 1.. {
        state.refresh();
        for at in 0..graph.polled.len() {
            let source = graph.polled[at];
            read(state, &mut graph, source);
        }
        for slot in state.systems.bindings.news.touched.take_all() {
            read_node(state, &mut graph, slot as usize);
        }
        if graph.stale.is_empty() {
            break;
        }
        if round > MOST_ROUNDS {
            let stale = graph.stale.take_all();
            break_cycle(state, &mut graph, &stale);
            break;
        }
        work_out_stale(state, &mut graph);
    }
    state.systems.bindings.graph = graph;
}

/// Works out the stale links once, in the graph's order. An earlier link that turns stale waits for the next round.
fn work_out_stale(state: &mut State, graph: &mut Graph) {
    let mut from = 0;
    while let Some(index) = graph.stale.pop_first(from) {
        from = index;
        let node = graph.links[index].node;
        let Some(property) = graph.links[index].property.filter(|_| !state.core[node].is_off) else { continue };
        if let Err((problem, span)) = work_out(state, graph, index, property) {
            state.core.fault(problem, &span);
        }
        if !state.systems.bindings.news.watched.contains(node.slot()) {
            continue;
        }
        for at in 0..graph.by_slot[node.slot()].len() {
            let source = graph.by_slot[node.slot()][at];
            let is_ahead = graph.sources[source as usize].readers.first().is_some_and(|first| *first as usize > index);
            match graph.sources[source as usize].reading {
                // What follows from transforms waits for the next round, so that a crowd is placed in one sweep.
                Reading::Property(node, read) if is_ahead && !state.is_derived(node, read) => {
                    graph.store(source, Some(state.value_of(node, read)))
                }
                _ => {}
            }
        }
    }
}

#[inline]
fn work_out(state: &mut State, graph: &mut Graph, index: usize, property: Property) -> Outcome<()> {
    let Link { node, binding, inputs, .. } = &graph.links[index];
    if inputs.iter().any(|input| graph.sources[*input as usize].value.is_none()) {
        return Ok(());
    }
    let value = binding.value.eval(&mut Inputs { core: &mut state.core, graph, sources: inputs });
    let (node, mut value) = (*node, value.map_err(|problem| (problem, binding.span.clone()))?);
    if binding.smooth.is_some() {
        value = smoothed(state, graph, index, property, &value)?;
    }
    let binding = &graph.links[index].binding;
    match property {
        Property::Part(part, words) if binding.words_of.is_some() => {
            state.core.set_live_text(node, part, words, &value)
        }
        _ => state.core.set(node, property, &value),
    }
    .map_err(|problem| (problem, binding.span.clone()))
}

/// Goes this frame's share of the way to `goal`. A binding starts at its first goal.
fn smoothed(state: &mut State, graph: &mut Graph, index: usize, property: Property, goal: &Value) -> Outcome<Value> {
    let (Link { node, binding, smoothing, .. }, frame) = (&mut graph.links[index], state.frame());
    let call = Call { node: *node, event: &state.core.event() };
    let seconds = binding.smooth.as_ref().map_or(Ok(0.0), |smooth| number(state, smooth, call))?;
    let goal = key_for(&state.value_of(*node, property), goal).map_err(|problem| (problem, binding.span.clone()))?;
    let own = smoothing.get_or_insert_with(|| Box::new(Smoothing { keys: [goal.clone(), goal.clone()], frame }));
    if std::mem::replace(&mut own.frame, frame) != frame {
        own.keys.swap(0, 1);
    }
    let is_near = |(from, to): (&f64, &f64)| (from - to).abs() <= 1e-6 * to.abs().max(1.0);
    let has_arrived = seconds <= 0.0 || own.keys[0].iter().cycle().zip(goal.iter().cycle()).take(16).all(is_near);
    let share = if has_arrived { 1.0 } else { 1.0 - libm::exp(-1.0 / (FRAMES_PER_SECOND * seconds)) };
    let value = blend(&[own.keys[0].clone(), goal], share, Ease::Linear);
    own.keys[1] = value.as_numbers().unwrap_or_default().into_iter().collect();
    graph.moving.extend((!has_arrived).then_some(index as u32));
    Ok(value)
}

/// The scope of a binding's expression, whose arguments are its inputs.
struct Inputs<'a> {
    core: &'a mut Core,
    graph: &'a Graph,
    sources: &'a [u32],
}

impl Scope for Inputs<'_> {
    #[inline]
    fn fact(&mut self, fact: Fact) -> Result<Value> {
        let Fact::Argument(position) = fact else { unreachable!("facts have been lifted out") };
        Ok(self.graph.sources[self.sources[position - 1] as usize].value.clone().unwrap_or(Value::NOTHING))
    }

    fn variable(&mut self, _: Option<&str>, _: &str) -> Result<Value> {
        unreachable!("variables have been lifted out")
    }

    fn parameter(&mut self, _: &Parameter) -> Result<Value> {
        unreachable!("parameters have been lifted out")
    }

    fn random(&mut self) -> f64 {
        self.core.random.f64()
    }

    fn limits(&self) -> &Limits {
        &self.core.scene.limits
    }
}

fn read_node(state: &mut State, graph: &mut Graph, slot: usize) {
    for at in 0..graph.by_slot.get(slot).map_or(0, |sources| sources.len()) {
        read(state, graph, graph.by_slot[slot][at]);
    }
}

fn read(state: &mut State, graph: &mut Graph, index: u32) {
    let source = &graph.sources[index as usize];
    let value = match &source.reading {
        Reading::Property(node, property) => state.exists(*node).then(|| state.get(*node, *property)),
        Reading::Expression(node, _) if !state.exists(*node) => None,
        Reading::Expression(node, expr) => {
            let Some(reader) = source.readers.first() else { return };
            let formula = Formula { expr: (**expr).clone(), span: graph.links[*reader as usize].binding.span.clone() };
            let value = evaluate(state, &formula, Call { node: *node, event: &state.core.event() });
            report(&mut state.core, value)
        }
    };
    graph.store(index, value);
}

/// Takes up the nodes that have come, gone or been enabled.
fn follow_nodes(state: &mut State, graph: &mut Graph) {
    let news = &mut state.systems.bindings.news;
    let (mut added, removed, toggled) =
        (std::mem::take(&mut news.added), std::mem::take(&mut news.removed), std::mem::take(&mut news.toggled));
    let mut starts_afresh =
        std::mem::take(&mut news.has_reloaded) | (std::mem::take(&mut news.has_newcomers) && graph.is_waiting);
    for node in &removed {
        for link in graph.by_node.remove(node).unwrap_or_default() {
            graph.links[link as usize].property = None;
            graph.dead += 1;
        }
    }
    // A binding that read a removed node looks its names up again.
    let sources = removed.iter().filter_map(|node| graph.by_slot.get(node.slot())).flatten();
    let mut readers = sources.flat_map(|source| &graph.sources[*source as usize].readers);
    starts_afresh |=
        readers.any(|reader| graph.links[*reader as usize].property.is_some()) || 2 * graph.dead > graph.links.len();
    for node in &removed {
        graph.by_slot.get_mut(node.slot()).into_iter().for_each(|sources| sources.clear());
    }
    let mut old = Graph::default();
    if starts_afresh {
        (old, added) = (std::mem::take(graph), state.core.roles().list(&Role::Bound).into_vec());
        state.systems.bindings.news.watched.take_all();
    }
    added.retain(|node| state.exists(*node));
    add_links(state, graph, &added, old);
    let woken = toggled.iter().filter_map(|node| graph.by_node.get(node)).flatten();
    woken.for_each(|link| graph.stale.insert(*link as usize));
}

/// A link that is in the `old` graph too goes on smoothing from where it is.
fn add_links(state: &mut State, graph: &mut Graph, nodes: &[NodeId], mut old: Graph) {
    let (first_source, mut links) = (graph.sources.len() as u32, Vec::new());
    for &node in nodes {
        for binding in state.core[node].logic.clone().iter().flat_map(|logic| &logic.bindings) {
            let mut link = link(state, graph, node, binding);
            let mut earlier = old.by_node.get(&node).into_iter().flatten().map(|it| *it as usize);
            let same = earlier.find(|it| old.links[*it].binding.property == binding.property);
            link.smoothing = same.and_then(|same| old.links[same].smoothing.take());
            links.push(link);
        }
    }
    for cycle in graph.add(links) {
        break_cycle(state, graph, &cycle);
    }
    (first_source..graph.sources.len() as u32).for_each(|source| read(state, graph, source));
}

fn link(state: &mut State, graph: &mut Graph, node: NodeId, binding: &Arc<Binding>) -> Link {
    let name = evaluate(state, &binding.property, Call { node, event: &state.core.event() });
    let find = |name: &str| match binding.words_of {
        Some(part) => state.core.part_property(node, part, name),
        None => state.property(node, name),
    };
    let property = name.and_then(|name| find(&name.to_text()).map_err(|it| (it, binding.property.span.clone())));
    let property = report(&mut state.core, property);
    let mut source = |input: &Expr| {
        let reading = match property_read_by(&state.core, node, input, &binding.span) {
            Some((owner, property)) => {
                state.systems.bindings.news.watched.insert(owner.slot());
                Reading::Property(owner, property)
            }
            None => {
                graph.is_waiting |=
                    matches!(input, Expr::Variable(it) if it.node.as_ref().is_some_and(|id| id.constant().is_some()));
                Reading::Expression(
                    if let Expr::Fact(_) = input { NodeId::ROOT } else { node },
                    Box::new(input.clone()),
                )
            }
        };
        graph.source(reading)
    };
    Link {
        node,
        property,
        binding: binding.clone(),
        inputs: binding.inputs.iter().map(&mut source).collect(),
        smoothing: None,
    }
}

/// `None` unless the input is a name that is written out, and finds something.
fn property_read_by(core: &Core, reader: NodeId, input: &Expr, place: &Span) -> Option<(NodeId, Property)> {
    let (owner, name) = match input {
        Expr::Parameter(parameter) => (core.created_root(reader), parameter.name.clone()),
        Expr::Variable(variable) => {
            let named = |id: &Expr| core.require_at(&id.constant()?.to_text(), reader, Some(place)).ok();
            let owner = variable.node.as_ref().map_or(Some(reader), named);
            (owner?, variable.name.constant()?.to_text())
        }
        _ => return None,
    };
    Some((owner, core.property(owner, &name).ok()?))
}

/// Warns of a cycle, and stops its bindings until the next reload.
fn break_cycle(state: &mut State, graph: &mut Graph, cycle: &[u32]) {
    const MOST_NAMED: usize = 8;
    let links = || cycle.iter().map(|index| &graph.links[*index as usize]).filter(|link| state.exists(link.node));
    let name = |link: &Link| {
        format!("`{}:{}`", state.label(link.node), link.binding.property.fixed_text().unwrap_or_default())
    };
    let names: Vec<_> = links().take(MOST_NAMED).map(name).collect();
    if let Some(span) = links().next().map(|link| link.binding.span.clone()) {
        let problem = Problem::new(format!("these bindings read each other, and are stopped: {}", names.join(", ")));
        state.core.fault(problem.hint("let a script set one of them instead"), &span);
    }
    cycle.iter().for_each(|index| graph.links[*index as usize].property = None);
}
