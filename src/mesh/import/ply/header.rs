//! The header of a PLY file, which lists its elements and their properties.

use crate::diagnostic::{Problem, Result, quoted};
use crate::mesh::import::malformed;
use crate::mesh::import::number::Number;

pub const END: &str = "end_header";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Encoding {
    #[default]
    Text,
    LittleEndian,
    BigEndian,
}

#[derive(Default)]
pub struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// The images that MeshLab and others name in comments.
    pub textures: Vec<String>,
    pub line_count: usize,
}

pub struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub struct Property {
    pub name: String,
    pub number: Number,
    /// For a list, the kind of number that gives its length.
    pub length: Option<Number>,
}

impl Header {
    pub fn parse(text: &str) -> Result<Self> {
        let mut lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
        if !lines.next().is_some_and(|(_, first)| first.eq_ignore_ascii_case("ply")) {
            return Err(malformed("this is not a PLY file"));
        }
        let mut header = Self::default();
        for (number, line) in lines {
            if line == END {
                return Ok(Self { line_count: number, ..header });
            }
            header.read(line).map_err(|problem| problem.about(format_args!("line {number}")))?;
        }
        Err(malformed("the file ends before `end_header`"))
    }

    fn read(&mut self, line: &str) -> Result<()> {
        let unreadable = || malformed(format!("{} is not a line of a PLY header", quoted(line)));
        let (name, length, number) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["comment", keyword, _, ..] if keyword.eq_ignore_ascii_case("TextureFile") => {
                self.textures.extend(line.split_once(keyword).map(|(_, href)| href.trim().to_owned()));
                return Ok(());
            }
            ["comment" | "obj_info", ..] => return Ok(()),
            ["format", encoding, ..] => {
                self.encoding = match encoding {
                    "ascii" => Encoding::Text,
                    "binary_little_endian" => Encoding::LittleEndian,
                    "binary_big_endian" => Encoding::BigEndian,
                    _ => return Err(unreadable()),
                };
                return Ok(());
            }
            ["element", name, count] => {
                let count = count.parse().map_err(|_| unreadable())?;
                self.elements.push(Element { name: name.into(), count, properties: Vec::new() });
                return Ok(());
            }
            ["property", "list", length, item, name] => (name, Some(number(length)?), number(item)?),
            ["property", kind, name] => (name, None, number(kind)?),
            _ => return Err(unreadable()),
        };
        let element = self.elements.last_mut().ok_or_else(unreadable)?;
        element.properties.push(Property { name: name.into(), number, length });
        Ok(())
    }
}

fn number(name: &str) -> Result<Number, Problem> {
    Ok(match name {
        "char" | "int8" => Number::I8,
        "uchar" | "uint8" => Number::U8,
        "short" | "int16" => Number::I16,
        "ushort" | "uint16" => Number::U16,
        "int" | "int32" => Number::I32,
        "uint" | "uint32" => Number::U32,
        "float" | "float32" => Number::F32,
        "double" | "float64" => Number::F64,
        _ => return Err(malformed(format!("{} is not a type of PLY", quoted(name)))),
    })
}
