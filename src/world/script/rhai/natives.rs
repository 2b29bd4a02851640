//! Gives Rhai each function of the table of [`Native`]s.

use glam::DVec3;
use rhai::{Array, Dynamic, Engine, Map, NativeCallContext};

use super::handles::Handle;
use super::values::{number, to_rhai};
use super::{Bridge, Fallible, functions, maths, space};
use crate::expr::Fact;
use crate::scene::Native;
use crate::scene::vocabulary::Kind;
use crate::value::{FRAMES_PER_SECOND, Value};
use crate::world::script::expressions::fact;

pub(super) fn register(engine: &mut Engine, bridge: &Bridge) {
    for native in Native::ALL {
        for usage in native.usages() {
            register_one(engine, bridge.clone(), *native, usage.name(), usage.count());
        }
    }
    functions::register_variadic(engine, bridge.clone());
}

/// Registers the way of calling `native` that has this name and number of arguments.
fn register_one(engine: &mut Engine, world: Bridge, native: Native, name: &'static str, count: usize) {
    type Any = Dynamic;
    match native {
        // These take any number of arguments, and are registered together.
        Native::Send | Native::After | Native::Udp | Native::Log => engine,
        Native::Print => functions::register_print(engine, world),
        Native::Blend | Native::Noise => maths::register_blend(engine, world, name, count),
        Native::Cancel => engine.register_fn(name, move |message: &str| functions::cancel(&world, message)),
        Native::Create if count == 1 => {
            engine.register_fn(name, move |id: &str| functions::create(&world, id, Map::new()))
        }
        Native::Create => {
            engine.register_fn(name, move |id: &str, settings: Map| functions::create(&world, id, settings))
        }
        Native::Act if count == 1 => engine.register_fn(name, move |context: NativeCallContext, action: &str| {
            functions::act(&world, &context, action, Map::new())
        }),
        Native::Act => engine.register_fn(name, move |context: NativeCallContext, action: &str, settings: Map| {
            functions::act(&world, &context, action, settings)
        }),
        Native::Constant => engine.register_fn(name, move |id: &str| functions::read_constant(&world, id)),
        Native::Config => engine.register_fn(name, move |id: &str| {
            world.with(|state, call| Ok(to_rhai(&fact(state, Fact::of_config(id)?, call)?)))
        }),
        Native::Data => engine.register_fn(name, move |id: &str| world.with(|state, _| functions::rows(state, id))),
        Native::KeyHeld => engine.register_fn(name, move |key: &str| {
            world.with(|state, _| Ok(state.systems.keyboard.is_held(&Kind::Key.convert(&Value::text(key))?.to_text())))
        }),
        Native::LocalTime => engine.register_fn(name, move || world.with(|state, _| Ok(functions::calendar(state)))),
        Native::Nodes => engine.register_fn(name, move |pattern: &str| {
            world.with(|state, _| Ok(state.find_all(pattern).iter().copied().map(Handle::on).collect::<Array>()))
        }),
        Native::Part => {
            engine.register_fn(name, move |h: Handle, id: &str| world.with(|state, _| h.with_part(state, id)))
        }
        Native::Remove => engine.register_fn(name, move |h: Handle| world.with(|state, _| h.remove(state))),
        Native::Play | Native::Stop => {
            engine.register_fn(name, move |h: Handle| world.with(|state, _| h.play(state, native == Native::Play)))
        }
        Native::Release => engine.register_fn(name, move |h: Handle| {
            world.with(|state, _| h.node(state).map(|node| state.systems.sensors.release(&mut state.core, node)))
        }),
        Native::Push | Native::Force => {
            let seconds = if native == Native::Push { 1.0 } else { 1.0 / FRAMES_PER_SECOND };
            engine.register_fn(name, move |h: Handle, push: Any| world.with(|state, _| h.push(state, &push, seconds)))
        }
        Native::Raycast => engine.register_fn(name, move |from: Any, direction: Any| {
            world.with(|state, call| space::raycast(state, &from, &direction, call.node))
        }),
        Native::LookAt => engine
            .register_fn(name, move |h: Handle, point: Any| world.with(|state, _| space::look_at(state, h, &point))),
        Native::ToWorld => engine
            .register_fn(name, move |h: Handle, point: Any| world.with(|state, _| space::to_world(state, h, &point))),
        Native::ToLocal => engine
            .register_fn(name, move |h: Handle, point: Any| world.with(|state, _| space::to_local(state, h, &point))),
        Native::Rand => engine.register_fn(name, move |low: Any, high: Any| {
            let (low, high) = (number(&low)?, number(&high)?);
            world.with(|state, _| Ok(low + (high - low) * state.core.random.f64()))
        }),
        Native::Shuffle => engine.register_fn(name, move |items: &mut Array| {
            world.with(|state, _| {
                state.core.shuffle(items);
                Ok(items.clone())
            })
        }),
        Native::Vec3 => engine.register_fn(name, |x: Any, y: Any, z: Any| -> Fallible<_> {
            Ok(DVec3::new(number(&x)?, number(&y)?, number(&z)?))
        }),
        Native::Length => engine.register_fn(name, DVec3::length),
        Native::Distance => engine.register_fn(name, DVec3::distance),
        Native::Dot => engine.register_fn(name, DVec3::dot),
        Native::Cross => engine.register_fn(name, DVec3::cross),
        Native::Normalize => engine.register_fn(name, DVec3::normalize_or_zero),
        Native::Hsl => engine.register_fn(name, move |h: Any, s: Any, l: Any| {
            maths::call(name, &[number(&h)?, number(&s)?, number(&l)?])
        }),
        Native::Power => engine.register_fn(name, move |x: Any, y: Any| maths::call(name, &[number(&x)?, number(&y)?])),
        Native::Unary => engine
            .register_fn(name, move |x: f64| maths::call(name, &[x]))
            .register_fn(name, move |x: i64| maths::call(name, &[x as f64])),
        // Rhai has its own for two fractions, which would win over one for any types.
        Native::Angle => engine
            .register_fn(name, maths::angle)
            .register_fn(name, |y: Any, x: Any| -> Fallible<f64> { Ok(maths::angle(number(&y)?, number(&x)?)) }),
    };
}
