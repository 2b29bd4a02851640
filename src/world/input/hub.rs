//! Takes up what the hub says.

use std::rc::Rc;

use crate::diagnostic::Problem;
use crate::value::Text;
use crate::value::hub::{Entry, HubEvent, Session};
use crate::world::edit;
use crate::world::script::Runtime;

pub fn take(runtime: &Rc<Runtime>, event: &HubEvent) {
    runtime.run_systems(|systems, core| systems.sharing.join_streams(core));
    match event {
        HubEvent::Welcome { session, users, stored } => {
            enter_room(runtime, *session, users, stored);
            users.iter().for_each(|(session, name)| meet(runtime, *session, name));
        }
        HubEvent::Joined(session, name) => meet(runtime, *session, name),
        HubEvent::Left(session) => edit::remove_user(&mut runtime.state_mut(), *session),
        HubEvent::Changed(author, entry) => {
            runtime.run_systems(|systems, core| systems.sharing.take_change(core, &mut systems.sensors, *author, entry))
        }
        HubEvent::Passed(_, entry) => runtime.run_systems(|systems, core| systems.sharing.take_passed(core, entry)),
        HubEvent::Refused(reason) => runtime.run_systems(|systems, core| {
            core.warn_of_input(|_| Problem::new(format!("the hub refused {reason}")));
            systems.sharing.take_refusal(core, &mut systems.sensors);
        }),
        HubEvent::Away(reason) => {
            let problem = |_: &_| Problem::new(reason.as_str()).hint("the scene goes on, and its messages wait");
            runtime.state_mut().core.warn_of_input(problem);
        }
    }
}

fn enter_room(runtime: &Runtime, session: Session, users: &[(Session, Text)], stored: &[Entry]) {
    let state = &mut *runtime.state_mut();
    // A hub that has forgotten us may have given the old numbers to others.
    let is_same_room = state.systems.sharing.session() == Some(session);
    let has_left = |(known, name): &(Session, &Text)| !is_same_room || !users.contains(&(*known, (*name).clone()));
    let gone: Vec<_> = state.systems.sharing.users().filter(has_left).map(|(session, _)| session).collect();
    gone.into_iter().for_each(|session| edit::remove_user(state, session));
    state.systems.sharing.enter_room(&state.core, session, stored);
}

fn meet(runtime: &Rc<Runtime>, session: Session, name: &Text) {
    if runtime.state_mut().systems.sharing.add_user(session, name) {
        runtime.update_avatars();
        runtime.run_systems(|systems, core| systems.sharing.announce_user(core, "user_joined", session, name));
    }
}
