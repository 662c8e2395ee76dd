// The browser as microphone and loudspeaker. The other end is ui/browser_line.py.

const SPEAKER_RATE = 24000;
const BUFFER_SECONDS = 0.1;

let hangUp = null;

function loudspeaker() {
  const context = new AudioContext({ sampleRate: SPEAKER_RATE });
  const queued = new Set();
  let freeAt = 0;
  return {
    play(pcm) {
      const buffer = context.createBuffer(1, pcm.length, SPEAKER_RATE);
      buffer.copyToChannel(Float32Array.from(pcm, (sample) => sample / 32768), 0);
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(context.destination);
      source.onended = () => queued.delete(source);
      if (freeAt < context.currentTime) freeAt = context.currentTime + BUFFER_SECONDS;
      source.start(freeAt);
      freeAt += buffer.duration;
      queued.add(source);
    },
    stop() {
      queued.forEach((source) => source.stop());
      freeAt = 0;
    },
    close: () => context.close(),
  };
}

async function connect() {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: true } });
  const context = new AudioContext();
  await context.audioWorklet.addModule("/static/microphone.js");
  const microphone = new AudioWorkletNode(context, "microphone", { numberOfOutputs: 0 });
  context.createMediaStreamSource(stream).connect(microphone);

  const speaker = loudspeaker();
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/api/line?rate=${context.sampleRate}`);
  socket.binaryType = "arraybuffer";
  socket.onopen = () => (microphone.port.onmessage = ({ data }) => socket.readyState === 1 && socket.send(data));
  socket.onmessage = ({ data }) => (data === "stop" ? speaker.stop() : speaker.play(new Int16Array(data)));
  socket.onclose = ({ reason }) => {
    stream.getTracks().forEach((track) => track.stop());
    context.close();
    speaker.close();
    emitEvent("line_closed", reason);
  };
  return () => socket.close();
}

function setBrowserLine(on) {
  hangUp?.then((close) => close?.());
  const refused = (error) => emitEvent("line_closed", `The browser gave no microphone (${error.name}); allow it.`);
  hangUp = on ? connect().catch(refused) : null;
}
