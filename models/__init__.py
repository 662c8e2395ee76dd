"""Inference, local or over HTTP. Each role is a small protocol with interchangeable backends."""

import os

# ONNX Runtime otherwise reports its use to Microsoft, under a lasting device id. It reads this as it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# A download otherwise tells Hugging Face what else is installed and running here.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
