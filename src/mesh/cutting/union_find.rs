//! Finds which points of a mesh are connected.

/// A union-find structure over points, which gives the connected components of a mesh.
pub struct UnionFind(Vec<u32>);

impl UnionFind {
    pub fn new(points: usize, triangles: impl IntoIterator<Item = [u32; 3]>) -> Self {
        let mut components = Self((0..points as u32).collect());
        for [a, b, c] in triangles {
            components.join(a, b);
            components.join(a, c);
        }
        components
    }

    pub fn join(&mut self, first: u32, second: u32) {
        let (first, second) = (self.find(first), self.find(second));
        self.0[first.max(second) as usize] = first.min(second);
    }

    /// The representative of the component that contains `point`.
    pub fn find(&mut self, mut point: u32) -> u32 {
        while self.0[point as usize] != point {
            self.0[point as usize] = self.0[self.0[point as usize] as usize];
            point = self.0[point as usize];
        }
        point
    }
}
