//! Widgets: what the overlay shows. Each is a node, whose first part holds all that a node's own attributes do not.

mod reference;
mod scale;
mod vocabulary;

use glam::Vec2;

use super::texts::{Align, text};
use super::{PartElement, Settings, Warnings};
use crate::diagnostic::{Problem, Result, quoted};
use crate::scene::vocabulary::{AttributeSpec, AttributeType, Kind, PartData, Tag};
use crate::text::check_length;
use crate::value::{Color, Text, Value};

pub use reference::Reference;
pub use scale::Scale;
pub use vocabulary::*;

#[rustfmt::skip]
pub const WIDGETS: &[Tag] = &[
    Tag::Overlay, Tag::Panel, Tag::Label, Tag::Picture, Tag::Button, Tag::Toggle, Tag::Slider, Tag::Field, Tag::Choice,
    Tag::Plot,
];

const MOST_OPTIONS: usize = 1000;
pub const MOST_PLOTTED: usize = 16;
const LONGEST_PLOT: f64 = 3600.0;

/// Indices among a control's variables.
pub mod control_variable {
    pub const VALUE: usize = 0;
    pub const FOCUSED: usize = 1;
}

/// The index of `scroll` among the variables of a panel or an overlay.
pub const SCROLL_VARIABLE: usize = 0;

#[derive(Clone, PartialEq)]
pub struct Widget {
    pub kind: WidgetKind,
    /// A label's text, a control's label or a plot's title.
    pub caption: Text,
    pub anchor: Option<Anchor>,
    pub margin: Vec2,
    pub size: [Option<Length>; 2],
    pub background: Option<Color>,
    pub font_size: Option<f32>,
    pub align: Option<Align>,
    /// What a control is tied to, or a plot draws.
    pub references: Vec<Reference>,
    pub has_autofocus: bool,
}

#[derive(Clone, PartialEq)]
pub enum WidgetKind {
    Overlay { fit: Option<Vec2> },
    Panel(Panel),
    Label,
    Picture,
    Button,
    Toggle,
    Slider(Scale),
    Field,
    Choice { options: Vec<Text>, direction: Direction },
    Plot(Plot),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Panel {
    pub direction: Direction,
    pub gap: f32,
    pub padding: Vec2,
    pub radius: f32,
}

#[derive(Clone, PartialEq)]
pub struct Plot {
    pub seconds: f64,
    /// One name for each reference.
    pub legend: Vec<Text>,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    Pixels(f32),
    /// Of the parent, from 0 to 1.
    Share(f32),
}

impl AttributeType for Length {
    const KIND: Kind = Kind::Length;
    const BLANK: Self = Self::Pixels(0.0);

    fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::Text(text) => text.strip_suffix('%')?.parse().ok().map(|percent: f32| Self::Share(percent / 100.0)),
            _ => f32::from_value(value).map(Self::Pixels),
        }
    }
}

impl Anchor {
    /// The shares of the spare width and height that lie to the left and above.
    pub fn shares(self) -> Vec2 {
        Vec2::new(f32::from(self as u8 % 3), f32::from(self as u8 / 3)) / 2.0
    }
}

impl Widget {
    pub fn is_control(&self) -> bool {
        use WidgetKind::*;
        matches!(self.kind, Button | Toggle | Slider(_) | Field | Choice { .. })
    }

    pub fn is_container(&self) -> bool {
        matches!(self.kind, WidgetKind::Overlay { .. } | WidgetKind::Panel(_))
    }

    /// The option of a choice that a value stands for. `0.5` stands for the option `0.50` too.
    pub fn chosen(&self, value: &Value) -> Option<usize> {
        let (options, text) = (self.other_texts(), value.to_text());
        let is_same_number = |option: &Text| option.parse::<f64>().is_ok_and(|number| text.parse() == Ok(number));
        options.iter().position(|option| *option == text).or_else(|| options.iter().position(is_same_number))
    }

    /// What a control makes of a value that it is given. A slider takes its nearest, and a choice only an option or none.
    pub fn limited(&self, value: Value) -> Result<Value> {
        match &self.kind {
            WidgetKind::Slider(scale) => Ok(Value::Number(scale.nearest(value.as_number()?))),
            WidgetKind::Choice { options, .. } if value != Value::NOTHING => {
                self.chosen(&value).map(|index| Value::Text(options[index].clone())).ok_or_else(|| {
                    let problem = Problem::missing(format!("{} is none of the options", quoted(&value)));
                    problem.hint("give an option's own words").suggest(&value.to_text(), options)
                })
            }
            _ => Ok(value),
        }
    }

    /// The words that it shows beside its caption.
    pub fn other_texts(&self) -> &[Text] {
        match &self.kind {
            WidgetKind::Choice { options, .. } => options,
            WidgetKind::Plot(plot) => &plot.legend,
            _ => &[],
        }
    }
}

/// The attribute that an element's content stands for.
pub fn content_attribute(tag: Tag) -> Option<&'static AttributeSpec> {
    match tag {
        Tag::Text => Some(text::VALUE.spec),
        Tag::Label => Some(label::VALUE.spec),
        _ => (tag.spec().is_widget() && tag.spec().holds_text).then_some(control::LABEL.spec),
    }
}

/// Stands for all the elements in [`WIDGETS`], which are one kind of part.
pub enum AnyWidget {}

impl PartElement for AnyWidget {
    fn build(settings: &Settings) -> Result<PartData> {
        let caption = content_attribute(settings.spec.tag).and_then(|it| settings.written(it));
        let references = texts(settings.written(plot::FOR)).into_iter().chain(settings.get(control::FOR));
        let widget = Widget {
            kind: kind(settings)?,
            caption: caption.map(Value::to_text).unwrap_or_default(),
            anchor: settings.get(placing::ANCHOR),
            margin: settings.get(placing::MARGIN),
            size: [placing::WIDTH, placing::HEIGHT].map(|key| settings.get(key)),
            background: settings.get(style::BACKGROUND),
            font_size: settings.get(style::SIZE),
            align: settings.get(panel::ALIGN).or(settings.get(label::ALIGN)),
            references: references.map(|written| Reference::parse(&written)).collect::<Result<_>>()?,
            has_autofocus: settings.get(control::AUTOFOCUS),
        };
        widget.other_texts().iter().chain([&widget.caption]).try_for_each(|text| check_length(text))?;
        Ok(PartData::Widget(Box::new(widget)))
    }

    fn check(settings: &Settings, warnings: &mut Warnings) {
        if settings.written(control::FOR).is_some() {
            warnings.no_effect(&[toggle::VALUE.spec], "a control with `for`, which starts at that property's value");
        }
        if texts(settings.written(plot::LEGEND)).len() > texts(settings.written(plot::FOR)).len() {
            let problem = Problem::new("the legend has more names than the plot has properties");
            warnings.at(plot::LEGEND, problem.hint("end a single name of several words with a comma"));
        }
        if let Ok(PartData::Widget(widget)) = Self::build(settings)
            && warnings.fields.written.iter().all(|(_, formula)| formula.expr.constant().is_some())
        {
            check_limits(&widget, settings, warnings);
        }
    }
}

fn check_limits(widget: &Widget, settings: &Settings, warnings: &mut Warnings) {
    for (attribute, value) in [slider::VALUE.spec, chooser::VALUE.spec].map(|it| (it, settings.written(it).cloned())) {
        match value.map(|value| (widget.limited(value.clone()), value)) {
            Some((Err(problem), _)) => warnings.at(attribute, problem),
            Some((Ok(nearest), value)) if nearest != value => {
                let problem = Problem::new(format!("the control cannot take {value}"));
                warnings.at(attribute, problem.hint(format!("the nearest that it can is {nearest}")))
            }
            _ => {}
        }
    }
    match &widget.kind {
        WidgetKind::Slider(Scale { min, max, .. })
            if min == max || min > max && settings.written(slider::MAX).is_none() =>
        {
            warnings
                .at(slider::MIN, Problem::new(format!("this slider ends at {max}")).hint("write a `max` above `min`"))
        }
        WidgetKind::Choice { options, .. } => {
            if let Some((_, twice)) = options.iter().enumerate().find(|(index, it)| options[..*index].contains(it)) {
                warnings
                    .at(chooser::OPTIONS, Problem::new(format!("{} is there twice", quoted(twice))).hint("remove one"));
            }
        }
        _ => {}
    }
}

fn texts(list: Option<&Value>) -> Vec<Text> {
    list.into_iter().flat_map(Value::items).map(|item| item.to_text()).collect()
}

fn kind(settings: &Settings) -> Result<WidgetKind> {
    Ok(match settings.spec.tag {
        Tag::Overlay => match settings.get(overlay::FIT) {
            Some(fit) if fit.min_element() < 1.0 => {
                return Err(Problem::new("`fit` is the size of a window").hint("write one such as `1280 720`"));
            }
            fit => WidgetKind::Overlay { fit },
        },
        Tag::Panel => WidgetKind::Panel(Panel {
            direction: settings.get(panel::DIRECTION),
            gap: settings.get(panel::GAP),
            padding: settings.get(panel::PADDING).max(Vec2::ZERO),
            radius: settings.get(panel::RADIUS),
        }),
        Tag::Picture => WidgetKind::Picture,
        Tag::Button => WidgetKind::Button,
        Tag::Toggle => WidgetKind::Toggle,
        Tag::Slider => WidgetKind::Slider(Scale {
            min: settings.get(slider::MIN),
            max: settings.get(slider::MAX),
            step: settings.get(slider::STEP),
        }),
        Tag::Field => WidgetKind::Field,
        Tag::Choice => match texts(settings.written(chooser::OPTIONS)) {
            options if options.len() > MOST_OPTIONS => {
                return Err(
                    Problem::new(format!("a choice has {MOST_OPTIONS} options at most")).hint("use a `<field>`")
                );
            }
            options => WidgetKind::Choice { options, direction: settings.get(chooser::DIRECTION) },
        },
        Tag::Plot => WidgetKind::Plot(plot_of(settings)?),
        _ => WidgetKind::Label,
    })
}

fn plot_of(settings: &Settings) -> Result<Plot> {
    let (mut legend, seconds) = (texts(settings.written(plot::FOR)), settings.get(plot::SECONDS));
    legend.iter_mut().zip(texts(settings.written(plot::LEGEND))).for_each(|(name, given)| *name = given);
    let (min, max) = (settings.get(plot::MIN), settings.get(plot::MAX));
    if seconds > LONGEST_PLOT || legend.len() > MOST_PLOTTED {
        let problem = Problem::new(format!("a plot holds {MOST_PLOTTED} lines of {LONGEST_PLOT} seconds at most"));
        return Err(problem.hint("write more than that to a `<log>`"));
    }
    if min.zip(max).is_some_and(|(min, max)| min >= max) {
        return Err(Problem::new("this plot's `min` is not below its `max`").hint("swap them, or leave one out"));
    }
    Ok(Plot { seconds, legend, min, max })
}
