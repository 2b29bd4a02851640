//! The table of the functions that we add to Rhai. The world registers them from it, `check` holds calls to it, and the
//! reference prints it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use crate::diagnostic::{Problem, one_of, quoted};
use crate::value::Text;

/// Each row has its help, and the ways to call it. `h.` is a handle, `v.` a vector, and `…` any number of values.
macro_rules! natives {
    ($(#[doc = $help:literal] $native:ident: $($usage:literal),+;)*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub enum Native { $(#[doc = $help] $native),* }

        impl Native {
            pub const ALL: &[Self] = &[$(Self::$native),*];

            pub fn usages(self) -> &'static [Usage] {
                match self { $(Self::$native => &[$(Usage($usage)),+]),* }
            }

            pub fn help(self) -> &'static str {
                match self { $(Self::$native => $help.trim()),* }
            }
        }
    };
}

natives! {
    /// Sends a message to a node.
    Send: "h.send(name, args…)";
    /// Sends a message to `me`, so many seconds later on its clock.
    After: "after(seconds, message, args…)";
    /// Calls off the messages of that name that `me` is waiting for.
    Cancel: "cancel(message)";
    /// Sends to a `<host>`. A whole number goes as OSC `i`, and any other as `f`.
    Udp: "udp(host, address, args…)";
    /// Writes a row of a `<log>`.
    Log: "log(id, values…)";
    /// Writes a line on the console.
    Print: "print(value)";
    /// Copies a template and gives its handle. The map sets `id`, `parent`, parameters and properties.
    Create: "create(template)", "create(template, #{ … })";
    /// Removes a node and all below it.
    Remove: "h.remove()";
    /// Performs an elementary action. The map holds its attributes and `target`, and a map inside it is a child element.
    Act: "act(action)", "act(action, #{ … })";
    /// The handles of the nodes whose ids match.
    Nodes: "nodes(pattern)";
    /// A handle on a shape, light, sound, joint or other part. Keep it with `let` before setting through it.
    Part: "h.part(id)";
    /// A load-time constant, as it was where the handler is written.
    Constant: "constant(id)";
    /// What `{$config:name}` gives.
    Config: "config(name)";
    /// The rows of a `<data>`, as an array of maps.
    Data: "data(id)";
    /// Whether a key is down.
    KeyHeld: "key_held(key)";
    /// A map of `year`, `month`, `day`, `weekday` (1 is Monday), `hour`, `minute` and `second` in the scene's time zone.
    LocalTime: "local_time()";
    /// Starts a sound, or all those of a node.
    Play: "h.play()";
    /// Stops a sound, or all those of a node.
    Stop: "h.stop()";
    /// Ends the drag of a node.
    Release: "h.release()";
    /// Kicks a physical node, in newton seconds.
    Push: "h.push(impulse)";
    /// Pushes a physical node for this frame, in newtons.
    Force: "h.force(vector)";
    /// The first shape on a ray in the world, as a map of `node`, `point`, `normal` and `distance`; or `()`.
    Raycast: "raycast(from, direction)";
    /// Turns a node so that its -z points at a place in the world, or at another node.
    LookAt: "h.look_at(point)";
    /// Takes a point from a node's space to the world.
    ToWorld: "h.to_world(point)";
    /// Takes a point from the world to a node's space.
    ToLocal: "h.to_local(point)";
    /// A number from `a` to `b`, drawn from the run's seed.
    Rand: "rand(a, b)";
    /// Shuffles an array from the run's seed, and gives it.
    Shuffle: "shuffle(array)";
    /// A vector. It has `x`, `y` and `z`, and takes arithmetic.
    Vec3: "vec3(x, y, z)";
    /// How long a vector is.
    Length: "v.length()", "v.norm()";
    /// How far apart two points are.
    Distance: "v.distance(other)";
    /// The dot product.
    Dot: "v.dot(other)";
    /// The cross product.
    Cross: "v.cross(other)";
    /// The same direction with length 1, or zero for zero.
    Normalize: "v.normalize()";
    /// A colour. It has `r`, `g`, `b` and `a`.
    Hsl: "hsl(hue, saturation, lightness)";
    /// As in expressions.
    Blend: "clamp(x, lo, hi)", "lerp(a, b, t)", "smoothstep(lo, hi, x)", "remap(x, a, b, c, d)";
    /// As in expressions.
    Noise: "noise(x)", "noise(x, y)", "noise(x, y, z)";
    /// As in expressions, so angles are in degrees.
    Unary: "sin(x)", "cos(x)", "tan(x)", "asin(x)", "acos(x)", "atan(x)", "sqrt(x)", "log(x)";
    /// The angle of the point (x, y), in degrees.
    Angle: "atan(y, x)";
    /// `x` to the power of `y`.
    Power: "pow(x, y)";
}

#[derive(Clone, Copy)]
pub struct Usage(pub &'static str);

impl Usage {
    pub fn all() -> impl Iterator<Item = Self> {
        Native::ALL.iter().flat_map(|native| native.usages()).copied()
    }

    fn head(self) -> &'static str {
        self.0.split('(').next().unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        self.head().rsplit('.').next().unwrap_or_default()
    }

    /// The fewest arguments that it takes. What stands before the dot is one.
    pub fn count(self) -> usize {
        let inside = self.0[self.head().len()..].trim_matches(['(', ')']);
        let named = inside.split(", ").filter(|name| !name.is_empty() && !name.ends_with('…')).count();
        named + usize::from(self.is_method())
    }

    pub fn is_method(self) -> bool {
        self.head().contains('.')
    }

    fn takes_more(self) -> bool {
        self.0.ends_with("…)")
    }

    pub fn takes(self, count: usize) -> bool {
        count == self.count() || count > self.count() && self.takes_more()
    }

    /// Says how to call the function of this name, if it is one of ours.
    pub fn hint(problem: Problem, name: &str) -> Result<Problem, Problem> {
        let usages: Vec<_> = Self::all().filter(|usage| usage.name() == name).map(|usage| usage.0).collect();
        match usages[..] {
            [] => Err(problem),
            [only] if let Some(call) = only.strip_prefix("h.") => {
                Ok(problem.hint(format!("call it on a node, as {}", quoted(format!("me.{call}")))))
            }
            _ => Ok(problem.hint(format!("call it as {}", one_of(usages)))),
        }
    }
}

/// Rhai's own functions, each with the numbers of arguments that it takes.
pub static STANDARD_FUNCTIONS: LazyLock<BTreeMap<Text, BTreeSet<usize>>> = LazyLock::new(|| {
    let named = |function: rhai::FuncInfo| {
        // This leaves out operators, getters and setters.
        let name = function.metadata.name.as_str();
        name.chars().all(|c| c.is_alphanumeric() || c == '_').then(|| (name.into(), function.metadata.num_params))
    };
    let mut all = BTreeMap::<_, BTreeSet<_>>::new();
    for (name, count) in rhai::Engine::new().collect_fn_metadata(None, named, true) {
        all.entry(name).or_default().insert(count);
    }
    all
});
