//! STL, as text or binary. Its own normals are flat and often wrong, so the corners' order decides.

use glam::{Affine3A, Vec3};

use super::assembly::{Triangle, Vertex};
use super::text::{Line, lines};
use super::{Import, broken, normals};
use crate::diagnostic::{Result, quoted};

const HEADER: usize = 84;
const RECORD: usize = 50;

pub fn read(bytes: &[u8], import: &mut Import) -> Result<()> {
    let count = bytes.get(HEADER - 4..).and_then(|rest| rest.first_chunk()).map(|it| u32::from_le_bytes(*it) as usize);
    let records = count.and_then(|count| bytes[HEADER..].get(..count.checked_mul(RECORD)?));
    // Binary files may start with `solid` too, but text read as a count asks for gigabytes.
    let mut triangles = match records {
        Some(records) if !records.is_empty() || !is_text(bytes) => binary(records, import)?,
        _ if is_text(bytes) => text(bytes, import)?,
        _ => return Err(broken("the file is cut short, or is not STL")),
    };
    normals::complete(&mut triangles);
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
        import.leave_out("face colours");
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
                triangles.push(Triangle::plain(three.ok_or_else(|| broken("a facet needs three vertices"))?));
                corners.clear();
            }
            "solid" | "facet" | "outer" | "endfacet" | "endsolid" | "end" => {}
            "color" => import.leave_out("face colours"),
            _ => return Err(broken(format!("{} is not a word of STL", quoted(line.keyword())))),
        }
        Ok(())
    };
    for line in lines(&text) {
        read(&line).map_err(|problem| line.blame(problem))?;
        last = Some(line);
    }
    match last {
        Some(line) if !["endsolid", "end"].contains(&line.keyword().to_lowercase().as_str()) => {
            Err(line.blame(broken("the file ends before `endsolid`")))
        }
        _ => Ok(triangles),
    }
}
