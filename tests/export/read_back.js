// Plays a BVH or GLB file with three.js, and prints as JSON where its joints are in each frame, in the file's own axes
// and units. For a GLB it adds the Khronos validator's findings, and some of the last frame's skinned vertices.
// Usage: node read_back.js FILE FRAMES
const fs = require("fs");
const { pathToFileURL } = require("url");

const load = (path) => import(pathToFileURL(require.resolve(`three/${path}`)));

async function main(file, frames) {
  const bytes = new Uint8Array(fs.readFileSync(file));
  const three = await load("src/Three.js");
  const result = { joints: {} };
  let root, clip;
  if (file.endsWith(".glb")) {
    result.issues = (await require("gltf-validator").validateBytes(bytes)).issues;
    const { GLTFLoader } = await load("addons/loaders/GLTFLoader.js");
    ({ scene: root, animations: [clip] } = await new GLTFLoader().parseAsync(bytes.buffer, ""));
  } else {
    const { BVHLoader } = await load("addons/loaders/BVHLoader.js");
    const parsed = new BVHLoader().parse(new TextDecoder().decode(bytes));
    [root, clip] = [new three.Group().add(parsed.skeleton.bones[0]), parsed.clip];
  }
  const mixer = new three.AnimationMixer(root);
  mixer.clipAction(clip).play();
  for (let frame = 0; frame < frames; frame++) {
    mixer.setTime(Math.min(frame / 30, clip.duration - 1e-6));
    root.updateMatrixWorld(true);
    root.traverse((node) => {
      if (node.isBone && node.name !== "ENDSITE") {
        (result.joints[node.name] ??= []).push(node.getWorldPosition(new three.Vector3()).toArray());
      }
    });
  }
  root.traverse((node) => {
    if (node.isMesh) {
      const some = Array.from({ length: Math.min(node.geometry.attributes.position.count, 14000) }, (_, i) => i);
      result[node.name] = some.map((i) => node.localToWorld(node.getVertexPosition(i, new three.Vector3())).toArray());
    }
  });
  console.log(JSON.stringify(result));
}

main(process.argv[2], Number(process.argv[3]));
