//! What a script defines and names, read from Rhai's tree. A name that is computed is not listed.

use rhai::{AST, ASTFlags, ASTNode, BinaryExpr, Expr, FnCallExpr, Position, Stmt};
use rustc_hash::FxHashSet;

use crate::value::Text;

/// Rhai's parser names each closure with this and a hash.
const CLOSURE: &str = "anon$";

#[derive(Default)]
pub struct Outline {
    /// Each with its number of parameters.
    pub functions: Vec<(Text, usize)>,
    /// The variables that its top level declares.
    pub variables: Vec<Text>,
    pub mentions: Vec<(Mention, Position)>,
    /// The names that it asks about before it uses them, as in `"id" in node` or `is_def_fn("f", 0)`.
    pub guarded: FxHashSet<Text>,
    /// Its texts, properties and map keys. Any of them may be the key of a function that a map holds.
    pub words: FxHashSet<Text>,
    /// It calls a function with `!`, which then sees the caller's variables.
    pub lends_variables: bool,
    /// The names that it uses for variables of its own.
    locals: FxHashSet<Text>,
}

pub enum Mention {
    /// `count` includes what stands before the dot of a method.
    Call {
        name: Text,
        count: usize,
        is_method: bool,
    },
    /// A variable that the script has not declared at that place.
    Variable(Text),
    /// A property of `me`, `event` or another variable that the script has not declared.
    Property {
        owner: Text,
        name: Text,
    },
    /// `node["id"]`, and a property of it.
    Node(Text, Option<Text>),
    /// A call whose first argument is a text.
    Argument {
        function: Text,
        text: Text,
    },
    Message(Text),
    StateTested(Text),
    /// `None` if the state is computed.
    StateSet(Option<Text>),
    /// The `n` of a `{#n}` inside a text.
    Constant(Text),
}

impl Outline {
    pub fn of(ast: &AST) -> Self {
        let mut outline = Self::default();
        let named = ast.iter_functions().filter(|function| !function.name.starts_with(CLOSURE));
        outline.functions = named.map(|function| (function.name.into(), function.params.len())).collect();
        for statement in ast.statements() {
            if let Stmt::Var(declared, ..) = statement {
                outline.variables.push(declared.0.as_str().into());
            }
            statement.walk(&mut Vec::new(), &mut |path| outline.visit(path, false));
        }
        for is_closure in [false, true] {
            // `clone_functions_only_filtered` ignores its filter in Rhai 1.27.
            let mut functions = ast.clone_functions_only();
            functions.retain_functions(|_, _, name, _| name.starts_with(CLOSURE) == is_closure);
            functions.walk(&mut |path| outline.visit(path, is_closure));
        }
        outline.mentions.retain(|(mention, _)| match mention {
            Mention::Property { owner, .. } => !outline.locals.contains(owner),
            Mention::Node(..) => !outline.locals.contains("node"),
            _ => true,
        });
        outline.mentions.sort_by_key(|(_, position)| *position);
        outline
    }

    /// Always true, which tells Rhai to walk on.
    fn visit(&mut self, path: &[ASTNode], is_in_closure: bool) -> bool {
        let before = self.mentions.len();
        match path[path.len() - 1] {
            ASTNode::Stmt(Stmt::FnCall(call, at)) | ASTNode::Expr(Expr::FnCall(call, at)) => {
                self.call(call, false, *at)
            }
            ASTNode::Expr(Expr::MethodCall(call, at)) => self.call(call, true, *at),
            ASTNode::Stmt(Stmt::Assignment(assignment)) => self.assignment(&assignment.1),
            ASTNode::Expr(Expr::Variable(variable, short_index, at)) => {
                let name = variable.1.as_str().into();
                if variable.0.is_some() || short_index.is_some() {
                    self.locals.insert(name);
                // What a closure captures is also read where the closure is made.
                } else if !is_in_closure {
                    self.mentions.push((Mention::Variable(name), *at));
                }
            }
            ASTNode::Expr(expr) => self.expression(expr),
            _ => {}
        }
        // A script that catches faults may well expect one.
        if path.iter().any(|node| matches!(node, ASTNode::Stmt(Stmt::TryCatch(..)))) {
            self.mentions.extract_if(before.., |(mention, _)| !matches!(mention, Mention::StateSet(_))).for_each(drop);
        }
        true
    }

    fn expression(&mut self, expr: &Expr) {
        match expr {
            Expr::StringConstant(text, at) => {
                self.words.insert(text.as_str().into());
                let names = text.split("{#").skip(1).filter_map(|rest| rest.split_once('}'));
                self.mentions.extend(names.map(|(name, _)| (Mention::Constant(name.into()), *at)));
            }
            Expr::Property(property, _) => _ = self.words.insert(property.2.as_str().into()),
            Expr::Map(map, _) => {
                for (key, value) in &map.0 {
                    self.words.insert(key.as_str().into());
                    if key.as_str() == "state" {
                        self.state_set(value);
                    }
                }
            }
            // Rhai folds a map of constants into one value.
            Expr::DynamicConstant(value, at) => {
                for (key, value) in value.read_lock::<rhai::Map>().iter().flat_map(|map| map.iter()) {
                    self.words.insert(key.as_str().into());
                    self.mentions
                        .extend((key == "state").then(|| (Mention::StateSet(Some(value.to_string().into())), *at)));
                }
            }
            _ => self.chain(expr),
        }
    }

    fn chain(&mut self, expr: &Expr) {
        let links = links(expr);
        let [Expr::Variable(owner, ..), first, ..] = links[..] else { return };
        let Some(name) = name_of(first) else { return };
        if owner.1 != "node" {
            let owner = owner.1.as_str().into();
            return self.mentions.push((Mention::Property { owner, name }, first.position()));
        }
        self.mentions.push((Mention::Node(name.clone(), None), first.position()));
        if let Some((property, at)) = links.get(2).and_then(|link| Some((name_of(link)?, link.position()))) {
            self.mentions.push((Mention::Node(name, Some(property)), at));
        }
    }

    fn call(&mut self, call: &FnCallExpr, is_method: bool, at: Position) {
        let (name, args) = (Text::from(call.name.as_str()), &call.args[..]);
        self.lends_variables |= call.capture_parent_scope;
        match (name.as_str(), is_method, args) {
            ("==" | "!=", _, [state, Expr::StringConstant(text, at)] | [Expr::StringConstant(text, at), state])
                if is_state(state) =>
            {
                self.mentions.push((Mention::StateTested(text.as_str().into()), *at))
            }
            ("send", true, [Expr::StringConstant(text, at), ..])
            | ("send" | "after", false, [_, Expr::StringConstant(text, at), ..]) => {
                self.mentions.extend(text.split_whitespace().next().map(|name| (Mention::Message(name.into()), *at)))
            }
            ("contains" | "is_def_fn" | "is_def_var", ..) => self.guarded.extend(args.iter().filter_map(name_of)),
            ("act", ..) => self.mentions.push((Mention::StateSet(None), at)),
            (_, false, [Expr::StringConstant(text, _), ..]) => {
                self.mentions.push((Mention::Argument { function: name.clone(), text: text.as_str().into() }, at))
            }
            _ => {}
        }
        if name.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            self.mentions.push((Mention::Call { name, count: args.len() + usize::from(is_method), is_method }, at));
        }
    }

    fn assignment(&mut self, BinaryExpr { lhs, rhs }: &BinaryExpr) {
        if let Expr::Variable(variable, ..) = lhs {
            self.locals.insert(variable.1.as_str().into());
        } else if is_state(lhs) {
            self.state_set(rhs);
        }
    }

    fn state_set(&mut self, value: &Expr) {
        let at = value.position();
        let branches = match value {
            Expr::Stmt(block) if let [Stmt::If(flow, _)] = block.statements() => vec![&flow.body, &flow.branch],
            Expr::Stmt(block) => vec![&**block],
            Expr::StringConstant(text, _) => {
                return self.mentions.push((Mention::StateSet(Some(text.as_str().into())), at));
            }
            _ => return self.mentions.push((Mention::StateSet(None), at)),
        };
        for branch in branches {
            match branch.statements() {
                [.., Stmt::Expr(last)] => self.state_set(last),
                _ => self.mentions.push((Mention::StateSet(None), at)),
            }
        }
    }
}

/// The pieces of a chain such as `node["a"].b.c()`, in order. Rhai nests them to the right.
fn links(mut expr: &Expr) -> Vec<&Expr> {
    let mut links = Vec::new();
    while let Expr::Dot(pair, flags, _) | Expr::Index(pair, flags, _) = expr {
        links.push(&pair.lhs);
        // This flag marks the last index, which may be a chain of its own.
        let is_last = matches!(expr, Expr::Index(..)) && flags.intersects(ASTFlags::BREAK);
        expr = &pair.rhs;
        if is_last {
            break;
        }
    }
    links.push(expr);
    links
}

fn name_of(link: &Expr) -> Option<Text> {
    match link {
        Expr::Property(property, _) => Some(property.2.as_str().into()),
        Expr::StringConstant(text, _) => Some(text.as_str().into()),
        _ => None,
    }
}

fn is_state(expr: &Expr) -> bool {
    matches!(links(expr)[..], [_, .., last] if name_of(last).is_some_and(|name| name == "state"))
}
