//! STL, as text or binary. Its stored normals are flat and often wrong, so normals are computed from the winding.

use glam::{Affine3A, Vec3};

use super::assembly::{Triangle, Vertex};
use super::text::{Line, lines};
use super::{Import, malformed, normals};
use crate::diagnostic::{Result, quoted};

const HEADER: usize = 84;
const RECORD: usize = 50;

pub fn read(bytes: &[u8], import: &mut Import) -> Result<()> {
    let count = bytes.get(HEADER - 4..).and_then(|rest| rest.first_chunk()).map(|it| u32::from_le_bytes(*it) as usize);
    let records = count.and_then(|count| bytes[HEADER..].get(..count.checked_mul(RECORD)?));
    // A binary file may start with `solid` too, so test the triangle count first. Text read as a count implies
    // gigabytes.
    let mut triangles = match records {
        Some(records) if !records.is_empty() || !is_text(bytes) => binary(records, import)?,
        _ if is_text(bytes) => text(bytes, import)?,
        _ => return Err(malformed("the file is cut short, or is not STL")),
    };
    normals::fill_missing(&mut triangles);
    import.assembly.add(&triangles, Affine3A::IDENTITY)
}

fn is_text(bytes: &[u8]) -> bool {
    let start = crate::source::decode(&bytes[..bytes.len().min(4 * HEADER)]);
    start.trim_start().to_lowercase().starts_with("solid") && !start.contains('\0')
}

fn binary(records: &[u8], import: &mut Import) -> Result<Vec<Triangle>> {
    import.charge_each(records.len() / RECORD, Triangle::BYTES)?;
    let records = records.as_chunks::<RECORD>().0;
    if records.iter().any(|record| record[RECORD - 2..] != records[0][RECORD - 2..]) {
        import.warn_unused("face colours");
    }
    let triangle = |record: &[u8; RECORD]| {
        let number = |index: usize| f32::from_le_bytes(record.as_chunks().0[index]);
        Triangle::plain([3, 6, 9].map(|at| Vertex::at(Vec3::new(number(at), number(at + 1), number(at + 2)))))
    };
    Ok(records.iter().map(triangle).collect())
}

fn text(bytes: &[u8], import: &mut Import) -> Result<Vec<Triangle>> {
    let text = import.decode_text(bytes)?;
    let (mut triangles, mut corners, mut last) = (Vec::new(), Vec::new(), None);
    let mut read = |line: &Line| {
        match line.keyword().to_lowercase().as_str() {
            "vertex" if corners.len() < 3 => corners.push(Vertex::at(Vec3::from_slice(&line.numbers(3)?))),
            "vertex" | "endloop" => {
                let three = corners[..].try_into().ok().filter(|_| line.rest().is_empty());
                import.charge_each(1, Triangle::BYTES)?;
                triangles.push(Triangle::plain(three.ok_or_else(|| malformed("a facet needs three vertices"))?));
                corners.clear();
            }
            "solid" | "facet" | "outer" | "endfacet" | "endsolid" | "end" => {}
            "color" => import.warn_unused("face colours"),
            _ => return Err(malformed(format!("{} is not a word of STL", quoted(line.keyword())))),
        }
        Ok(())
    };
    for line in lines(&text) {
        read(&line).map_err(|problem| line.with_line_number(problem))?;
        last = Some(line);
    }
    match last {
        Some(line) if !["endsolid", "end"].contains(&line.keyword().to_lowercase().as_str()) => {
            Err(line.with_line_number(malformed("the file ends before `endsolid`")))
        }
        _ => Ok(triangles),
    }
}
