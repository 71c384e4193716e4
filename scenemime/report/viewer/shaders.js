// The viewer's four shaders.

const SURFACE = `
  uniform vec3 eye;
  in vec3 place, normal, colour;
  out vec4 pixel;

  // Smooth where the surface is round and flat at creases, turned towards the eye.
  vec3 surfaceNormal() {
    vec3 facet = normalize(cross(dFdx(place), dFdy(place)));
    facet *= sign(dot(facet, eye - place));
    return normalize(mix(facet, normal, smoothstep(0.78, 0.86, dot(facet, normal))));
  }

  float light(vec3 n) {
    vec3 lamp = normalize(normalize(eye - place) + vec3(0.25, 0.15, 0.9));
    return 0.46 + 0.1 * n.z + 0.55 * max(dot(n, lamp), 0.0);
  }`;

const ROOM = {
  vertex: `
    uniform mat4 camera;
    in vec3 vertices, normals, colours;
    out vec3 place, normal, colour;
    void main() {
      place = vertices, normal = normals, colour = colours;
      gl_Position = camera * vec4(place, 1);
    }`,
  fragment: `${SURFACE}
    uniform vec3 focus;    // the person's pelvis
    uniform float ground;  // the height of the floor that the person is on
    uniform float relief;  // how much to shade: a scan's colours hold its light already

    // Walls are seen from inside only. Ceilings go, and so does whatever stands between the eye and the person.
    bool cutAway() {
      float height = place.z - ground;
      vec2 offset = place.xy - focus.xy, sight = eye.xy - focus.xy;
      if (height > 2.2 && eye.z > place.z && dot(offset, sight) > -length(sight)) return true;
      if (height < 1.1 && length(offset) < 0.8) return false;
      if (!gl_FrontFacing) return true;
      float before = dot(offset, sight) / length(sight);
      if (before < 0.5 || height < 0.06) return false;
      float share = before / length(sight);
      bool inTheWay = length(offset - share * sight) < 0.75 * (1.0 - share) && height > share * (eye.z - ground) - 0.2;
      return inTheWay || height > 1.25;
    }

    void main() {
      float lit = mix(1.0, light(surfaceNormal()), relief);
      if (cutAway()) discard;
      pixel = vec4(pow(colour, vec3(0.85)) * lit, 1);  // indoor footage is dark beside the figures
    }`,
};

const FIGURE = {
  vertex: `
    uniform mat4 camera;
    uniform vec4 turns[96];  // MAX_BONES of rigs.py
    uniform vec3 shifts[96];
    uniform float flatten;   // 1 for the shadow on the floor
    in vec3 vertices, normals, colours;
    in vec4 bones, weights;
    out vec3 place, normal, colour;
    vec3 rotate(vec4 q, vec3 v) { return v + 2.0 * cross(q.yzw, cross(q.yzw, v) + q.x * v); }
    void main() {
      place = normal = vec3(0), colour = colours;
      vec4 shares = weights / dot(weights, vec4(1));
      for (int k = 0; k < 4; k++) {
        int bone = int(bones[k]);
        place += shares[k] * (rotate(turns[bone], vertices) + shifts[bone]);
        normal += shares[k] * rotate(turns[bone], normals);
      }
      place = mix(place, vec3(place.xy - place.z * vec2(0.25, 0.15), 0.025), flatten);
      gl_Position = camera * vec4(place, 1);
    }`,
  fragment: `${SURFACE}
    uniform vec4 tint;      // replaces the shaded colour, unless it is clear
    uniform float opacity;  // of the middle; the outline stays solid
    void main() {
      vec3 n = surfaceNormal();
      float rim = pow(1.0 - clamp(dot(n, normalize(eye - place)), 0.0, 1.0), 2.0);
      vec4 shaded = vec4(min(colour * light(n) + 0.12 * rim, 1.0), 1) * mix(opacity, 1.0, rim);
      pixel = tint.a > 0.0 ? vec4(tint.rgb, 1) * tint.a : shaded;
    }`,
};

const FLOOR = {
  vertex: `
    uniform mat4 camera;
    uniform vec3 centre;
    uniform float reach;
    in vec3 vertices;
    out vec2 place, offset;
    void main() {
      offset = vertices.xy, place = centre.xy + reach * offset;
      gl_Position = camera * vec4(place, 0, 1);
    }`,
  fragment: `
    in vec2 place, offset;
    out vec4 pixel;
    void main() {
      vec2 toLine = abs(fract(place + 0.5) - 0.5) / fwidth(place);  // in pixels; the squares are 1 m
      float line = 1.0 - min(min(toLine.x, toLine.y), 1.0);
      pixel = vec4(0.5, 0.53, 0.58, 1) * (0.16 + 0.35 * line) * (1.0 - smoothstep(0.3, 1.0, length(offset)));
    }`,
};

const LINE = {
  vertex: `
    uniform mat4 camera;
    uniform vec3 eye;
    uniform float width;  // as an angle seen from the eye
    in vec3 vertices, normals;
    void main() {
      vec3 aside = cross(normals, eye - vertices);
      gl_Position = camera * vec4(vertices + aside / max(length(aside), 1e-9) * distance(eye, vertices) * width / 2.0, 1);
    }`,
  fragment: `
    uniform vec4 tint;
    out vec4 pixel;
    void main() { pixel = vec4(tint.rgb, 1) * tint.a; }`,
};
