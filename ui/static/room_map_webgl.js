// Voxels as cubes, in one instanced call. Only the three faces towards the eye are drawn, as a fan around
// their corner. A crowded map is drawn as squares, and where WebGL is software it moves as fewer
// of them, on fewer pixels.

const BUDGETS = {
  hardware: { stillCubes: Infinity, movingCubes: 50_000, movingSquares: Infinity, movingPixelRatio: Infinity },
  software: { stillCubes: 30_000, movingCubes: 1_000, movingSquares: 20_000, movingPixelRatio: 0.5 },
};
const SOFTWARE = /swiftshader|llvmpipe|basic render/i;
const MOST_SKIPPED = 21; // an attribute's stride must stay under 256 bytes
const MOST_PIXEL_RATIO = 2;
const [POINT, COLOUR] = [0, 1];

const VERTEX = `#version 300 es
layout(location = ${POINT}) in vec3 point;
layout(location = ${COLOUR}) in vec3 colour;
uniform mat3 turn, axes;
uniform vec3 eye;
uniform vec4 lens; // focal lengths across and down, near, far
uniform float size, squarePixels;
flat out vec3 paint;
const vec3 FAN[8] = vec3[](vec3(1, 1, 1), vec3(1, -1, -1), vec3(1, 1, -1), vec3(-1, 1, -1),
  vec3(-1, 1, 1), vec3(-1, -1, 1), vec3(1, -1, 1), vec3(1, -1, -1));
// A triangle takes the colour of its last vertex.
const float LIGHT[8] = float[](1., 1., .86, 1., 1., .94, .94, .86);
void main() {
  bool cube = squarePixels == 0.;
  vec3 towards = step(0., (eye - point) * axes) - .5;
  vec3 seen = (point + (cube ? axes * (FAN[gl_VertexID % 8] * towards) * size : vec3(0)) - eye) * turn;
  float depth = (seen.z * (lens.w + lens.z) - 2. * lens.w * lens.z) / (lens.w - lens.z);
  gl_Position = vec4(seen.xy * lens.xy, depth, seen.z);
  gl_PointSize = max(1., squarePixels / seen.z);
  paint = colour * (cube ? LIGHT[gl_VertexID % 8] : .94);
}`;

const FRAGMENT = `#version 300 es
precision mediump float;
flat in vec3 paint;
out vec4 pixel;
void main() { pixel = vec4(paint, 1); }`;

export function webglPainter(canvas, redraw) {
  const gl = canvas.getContext("webgl2", { antialias: false });
  if (!gl) return null;
  const renderer = gl.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER;
  const budget = BUDGETS[SOFTWARE.test(gl.getParameter(renderer)) ? "software" : "hardware"];
  let program, buffers, uploaded;

  function setUp() {
    program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    gl.enable(gl.DEPTH_TEST);
    [buffers, uploaded] = [[gl.createBuffer(), gl.createBuffer()], null];
  }

  function upload(location, values) {
    gl.bindBuffer(gl.ARRAY_BUFFER, buffers[location]);
    gl.bufferData(gl.ARRAY_BUFFER, values, gl.STATIC_DRAW);
    gl.enableVertexAttribArray(location);
  }

  function read(location, type, strideBytes, cubes) {
    gl.bindBuffer(gl.ARRAY_BUFFER, buffers[location]);
    gl.vertexAttribPointer(location, 3, type, type == gl.UNSIGNED_BYTE, strideBytes, 0);
    gl.vertexAttribDivisor(location, cubes ? 1 : 0);
  }

  function paint(voxels, { eye, right, down, ahead, focal, near, far }, moving) {
    if (uploaded !== voxels) {
      upload(POINT, voxels.points);
      upload(COLOUR, voxels.colours);
      uploaded = voxels;
    }
    const ratio = Math.min(devicePixelRatio, MOST_PIXEL_RATIO, moving ? budget.movingPixelRatio : Infinity);
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * ratio));
    if (canvas.width != width || canvas.height != height) Object.assign(canvas, { width, height });
    gl.viewport(0, 0, width, height);
    clear();
    const cubes = voxels.count <= (moving ? budget.movingCubes : budget.stillCubes);
    const every = moving ? Math.min(MOST_SKIPPED, Math.ceil(voxels.count / budget.movingSquares) || 1) : 1;
    const uniform = (name) => gl.getUniformLocation(program, name);
    gl.uniformMatrix3fv(uniform("turn"), false, [...right, ...down, ...ahead]);
    gl.uniformMatrix3fv(uniform("axes"), false, voxels.axes);
    gl.uniform3fv(uniform("eye"), eye);
    gl.uniform4f(uniform("lens"), (2 * focal * height) / width, -2 * focal, near, far);
    gl.uniform1f(uniform("size"), voxels.size);
    gl.uniform1f(uniform("squarePixels"), cubes ? 0 : 1.2 * Math.sqrt(every) * voxels.size * focal * height);
    read(POINT, gl.FLOAT, 12 * every, cubes);
    read(COLOUR, gl.UNSIGNED_BYTE, 3 * every, cubes);
    if (cubes) gl.drawArraysInstanced(gl.TRIANGLE_FAN, 0, 8, voxels.count);
    else gl.drawArrays(gl.POINTS, 0, Math.ceil(voxels.count / every));
  }

  const clear = () => gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);

  canvas.addEventListener("webglcontextlost", (event) => event.preventDefault()); // asks for it back
  canvas.addEventListener("webglcontextrestored", () => (setUp(), redraw()));
  setUp();
  return { name: "WebGL", paint, clear, close: () => gl.getExtension("WEBGL_lose_context")?.loseContext() };
}
