//! Follows `for`: keeps each control and its property in agreement, and gives each plot its numbers.

use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::parts::widgets::control_variable::VALUE;
use crate::scene::parts::widgets::{MOST_PLOTTED, Plot, Reference};
use crate::scene::vocabulary::Kind;
use crate::scene::{Widget, WidgetKind};
use crate::value::{Text, Value};
use crate::world::core::{NodeId, Property, Role};
use crate::world::state::State;
use crate::world::systems::overlay::Tie;

/// Whichever side has changed sets the other. If both have, the control wins. Returns whether anything was set.
pub fn follow_ties(state: &mut State) -> bool {
    let mut has_set = false;
    for_each_tied(state, |state, node, widget| {
        if widget.is_control() {
            has_set |= follow(state, node, &widget.references[0])?;
        }
        Ok(())
    });
    has_set
}

pub fn sample_plots(state: &mut State) {
    for_each_tied(state, |state, node, widget| match &widget.kind {
        WidgetKind::Plot(plot) => sample(state, node, plot, &widget.references),
        _ => Ok(()),
    });
}

/// A widget that is disabled forgets what it has seen, and starts afresh when it is enabled.
fn for_each_tied(state: &mut State, mut work: impl FnMut(&mut State, NodeId, &Widget) -> Result<()>) {
    for node in state.core.roles().list(&Role::Tied) {
        let part = state.core[node].parts[0].part.clone();
        if state.core[node].is_off {
            state.systems.overlay.ties.remove(&node);
            state.systems.overlay.histories.remove(&node);
        } else if let Some(Err(problem)) = part.data.widget().map(|widget| work(state, node, widget)) {
            state.core.fault_at_node(problem.about("`for`"), node);
        }
    }
}

fn find(state: &State, from: NodeId, reference: &Reference) -> Result<(NodeId, Property)> {
    let owner = state.core.require_at(&reference.node, from, Some(&state.core[from].prototype.span))?;
    Ok((owner, state.property(owner, &reference.name)?))
}

fn read(state: &mut State, from: NodeId, reference: &Reference) -> Result<Value> {
    let (owner, property) = find(state, from, reference)?;
    named_item(state.get(owner, property), reference)
}

fn named_item(whole: Value, reference: &Reference) -> Result<Value> {
    match &reference.item {
        Some(position) => whole.item_at(position),
        None => Ok(whole),
    }
}

/// One number sets a whole scale, so a control stands for all of one.
fn read_for_control(state: &mut State, from: NodeId, reference: &Reference) -> Result<Value> {
    let (owner, property) = find(state, from, reference)?;
    let value = named_item(state.get(owner, property), reference)?;
    let is_scale = property.attribute().is_some_and(|it| it.kind == Kind::Scale);
    let first = is_scale.then(|| value.items().next()).flatten();
    Ok(first.unwrap_or(value))
}

fn write(state: &mut State, from: NodeId, reference: &Reference, value: &Value) -> Result<()> {
    let (owner, property) = find(state, from, reference)?;
    match &reference.item {
        Some(position) => state.assign_item(owner, property, position, None, value),
        None => state.set(owner, property, value),
    }
}

fn follow(state: &mut State, node: NodeId, reference: &Reference) -> Result<bool> {
    let (own, mut theirs) = (state.core[node].variables[VALUE].clone(), read_for_control(state, node, reference)?);
    let overlay = &state.systems.overlay;
    match overlay.ties.get(&node) {
        Some(tie) if (&tie.own, &tie.theirs) == (&own, &theirs) => return Ok(false),
        // Half a number is not one, so it waits for Enter or for the focus to leave.
        Some(_) if overlay.has_draft(node) && !matches!(theirs, Value::Text(_)) => return Ok(false),
        Some(tie) if tie.own != own => {
            if let Err(problem) = write(state, node, reference, &own) {
                state.core.warn_of_input(|core| problem.about(quoted(core.label(node))));
            }
            theirs = read_for_control(state, node, reference)?;
        }
        _ => {}
    }
    // The control shows what the property has made of its value, or goes back if that was refused.
    // A property may go past the control's limits.
    let shown =
        state.core[node].prototype.variables()[VALUE].convert(&theirs, &state.scene().limits).map_err(|problem| {
            if theirs.is_several() {
                problem.hint(format!("name one item, as in `{}[1]`", reference.name))
            } else {
                problem
            }
        })?;
    state.change(|core| core.show_variable(node, VALUE, shown));
    state.systems.overlay.ties.insert(node, Tie { own: state.core[node].variables[VALUE].clone(), theirs });
    Ok(true)
}

fn sample(state: &mut State, node: NodeId, plot: &Plot, references: &[Reference]) -> Result<()> {
    let (mut samples, mut outcome) = (Vec::<(Text, f64)>::new(), Ok(()));
    for (reference, name) in references.iter().zip(&plot.legend) {
        match read(state, node, reference) {
            Ok(Value::Bool(is_on)) => samples.push((name.clone(), f64::from(is_on))),
            Ok(whole) if whole.is_several() => {
                for (index, item) in whole.items().enumerate().take(MOST_PLOTTED) {
                    let suffix = if let Value::Vector(_) = whole {
                        ["x", "y", "z"][index].into()
                    } else {
                        (index + 1).to_string()
                    };
                    samples.push((format!("{name} {suffix}").into(), item.as_number().unwrap_or(f64::NAN)));
                }
            }
            value => {
                let number = value.and_then(|value| value.as_number());
                samples.push((name.clone(), number.clone().unwrap_or(f64::NAN)));
                outcome = outcome.and(number.map(drop));
            }
        }
    }
    if samples.len() > MOST_PLOTTED {
        let problem = Problem::new(format!("only the first {MOST_PLOTTED} lines are drawn"));
        outcome = Err(problem.hint("name single items, as in `root:levels[2]`"));
    }
    samples.truncate(MOST_PLOTTED);
    state.systems.overlay.add_samples(node, plot.seconds, samples);
    outcome
}
