//! Unit boxes scattered through a cube, of which they fill a tenth whatever their number.

use glam::DVec3;

pub const DRIFT_FRAMES: usize = 300;
/// The most metres that a box drifts along each axis. Neighbours are about two apart.
const DRIFT_REACH: f64 = 10.0;

pub struct Cloud {
    pub side: f64,
    pub starts: Vec<DVec3>,
    /// Where the boxes are once they have drifted.
    pub ends: Vec<DVec3>,
}

impl Cloud {
    pub fn new(count: usize) -> Self {
        let (side, mut random) = ((count as f64 * 10.0).cbrt(), fastrand::Rng::with_seed(1));
        let mut in_unit_cube = || DVec3::from([(); 3].map(|()| random.f64()));
        let to_millimetres = |place: DVec3| (place * 1000.0).round() / 1000.0;
        let starts: Vec<_> = (0..count).map(|_| to_millimetres(in_unit_cube() * side)).collect();
        let ends = starts.iter().map(|start| to_millimetres(start + (in_unit_cube() * 2.0 - 1.0) * DRIFT_REACH));
        Self { side, ends: ends.collect(), starts }
    }

    /// The camera looks down -z, and the cube about fills its height.
    pub fn eye(&self) -> DVec3 {
        DVec3::new(0.5, 0.5, 2.0) * self.side
    }

    pub fn viewpoint(&self) -> String {
        format!("<viewpoint position='{}'/>\n", written(self.eye()))
    }

    pub fn still_at(&self, places: &[DVec3]) -> String {
        let nodes = places.iter().enumerate().map(|(index, place)| box_node(Some(index), *place, ""));
        self.viewpoint() + nodes.collect::<String>().as_str()
    }
}

pub fn box_node(id: Option<usize>, place: DVec3, content: &str) -> String {
    let id = id.map(|index| format!(" id='box{index}'")).unwrap_or_default();
    format!("<node{id} position='{}' color='teal'><box size='1'/>{content}</node>\n", written(place))
}

pub fn drift_to(end: DVec3) -> String {
    format!("<animate attribute='position' to='{}' dur='{}'/>", written(end), DRIFT_FRAMES / 60)
}

pub fn written(DVec3 { x, y, z }: DVec3) -> String {
    format!("{x} {y} {z}")
}

pub fn listed(vectors: &[DVec3]) -> Vec<[f64; 3]> {
    vectors.iter().map(DVec3::to_array).collect()
}
