// Picks, moves or turns unit boxes in three.js, with no renderer.

import { readFileSync } from "node:fs";
import { BoxGeometry, Group, Mesh, MeshBasicMaterial, Raycaster, REVISION, Scene, Vector3 } from "three";

/**
 * @typedef {[number, number, number]} Triple
 * @typedef {{ runs: number, places: Triple[] }} Job
 * @typedef {Job & { work: "pick", eye: Triple, directions: Triple[] }} PickJob
 * @typedef {Job & { work: "move", frames: number, driftFrames: number, sampling: number, ends: Triple[],
 *   parentEnd: Triple | null }} MoveJob
 * @typedef {{ start: Triple, end: Triple, turn: Triple, children: Member[] }} Member
 * @typedef {{ work: "turn", runs: number, frames: number, driftFrames: number, families: Member[] }} TurnJob
 */

/** @param {Triple} triple */
const vector = (triple) => new Vector3(...triple);

/**
 * @param {Triple[]} places
 * @param {Scene | Group} parent
 */
function addBoxes(places, parent) {
  const [geometry, material] = [new BoxGeometry(), new MeshBasicMaterial()];
  return places.map((place) => {
    const box = new Mesh(geometry, material);
    box.position.set(...place);
    box.updateMatrix();
    parent.add(box);
    return box;
  });
}

/**
 * The results of `runs` runs, after one that warms the compiler.
 * @template T
 * @param {number} runs
 * @param {() => T} run
 */
const whenWarm = (runs, run) => Array.from({ length: runs + 1 }, run).slice(1);

/** @param {() => void} work */
function millisecondsOf(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

/** @param {PickJob} job */
function pick({ runs, places, eye, directions }) {
  const scene = new Scene();
  const boxes = addBoxes(places, scene);
  scene.updateMatrixWorld();
  const casters = directions.map((direction) => new Raycaster(vector(eye), vector(direction)));
  const castAll = () => casters.map((caster) => caster.intersectObjects(boxes, false).at(0));
  const ms = whenWarm(runs, () => millisecondsOf(castAll) / casters.length);
  return { ms, picks: castAll().map((hit) => (hit ? scene.children.indexOf(hit.object) : null)) };
}

/** @param {MoveJob} job */
function move({ runs, places, frames, driftFrames, sampling, ends, parentEnd }) {
  const [scene, parent] = [new Scene(), new Group()];
  const boxes = addBoxes(places, parentEnd ? parent : scene);
  const paths = parentEnd
    ? [{ mover: parent, start: new Vector3(), end: vector(parentEnd) }]
    : boxes.map((mover, index) => ({ mover, start: vector(places[index]), end: vector(ends[index]) }));
  if (parentEnd) {
    scene.add(parent);
    for (const box of boxes) box.matrixAutoUpdate = false;
  }
  const ms = whenWarm(runs, () => {
    let total = 0;
    for (let frame = 1; frame <= frames; frame++) {
      for (const { mover, start, end } of paths) mover.position.lerpVectors(start, end, frame / driftFrames);
      total += millisecondsOf(() => scene.updateMatrixWorld());
    }
    return total / frames;
  });
  const samples = boxes.filter((_, index) => index % sampling === 0);
  return { ms, places: samples.map((box) => new Vector3().setFromMatrixPosition(box.matrixWorld).toArray()) };
}

/** @param {TurnJob} job */
function turn({ runs, frames, driftFrames, families }) {
  const [scene, geometry, material] = [new Scene(), new BoxGeometry(), new MeshBasicMaterial()];
  /** @type {{ mover: Mesh, start: Vector3, end: Vector3, radians: Vector3 }[]} */
  const paths = [];
  /** @type {(member: Member, parent: Scene | Mesh) => Mesh} Returns the member's last descendant. */
  const add = ({ start, end, turn, children }, parent) => {
    const mover = new Mesh(geometry, material);
    parent.add(mover);
    paths.push({ mover, start: vector(start), end: vector(end), radians: vector(turn).multiplyScalar(Math.PI / 180) });
    return children.map((child) => add(child, mover)).at(-1) ?? mover;
  };
  const samples = families.map((family) => add(family, scene));
  /** @param {number} share */
  const setPoses = (share) => {
    for (const { mover, start, end, radians } of paths) {
      mover.position.lerpVectors(start, end, share);
      // This order turns about the parent's x, then y, then z.
      mover.rotation.set(radians.x * share, radians.y * share, radians.z * share, "ZYX");
    }
  };
  const times = whenWarm(runs, () => {
    let [setting, updating] = [0, 0];
    for (let frame = 1; frame <= frames; frame++) {
      setting += millisecondsOf(() => setPoses(frame / driftFrames)) / frames;
      updating += millisecondsOf(() => scene.updateMatrixWorld()) / frames;
    }
    return { setting, updating };
  });
  return {
    ms: times.map(({ updating }) => updating),
    msWithSetting: times.map(({ setting, updating }) => setting + updating),
    places: samples.map((box) => new Vector3().setFromMatrixPosition(box.matrixWorld).toArray()),
  };
}

/** @type {PickJob | MoveJob | TurnJob} */
const job = JSON.parse(readFileSync(process.argv[2], "utf8"));
const answer = job.work === "pick" ? pick(job) : job.work === "move" ? move(job) : turn(job);
console.log(JSON.stringify({ peer: `three.js r${REVISION} on Node ${process.versions.node}`, ...answer }));
