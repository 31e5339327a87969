import torch
from allennlp.modules import Seq2SeqEncoder

from iest_plugin.modules.lstm.recurrence import Packing, run_lstm
from iest_plugin.modules.lstm.stacked_weights import apply_stacked_linear, stack_weights
from iest_plugin.modules.precision import get_compute_dtype


@Seq2SeqEncoder.register("packed_bilstm")
class PackedBiLstm(Seq2SeqEncoder):
    """One bidirectional LSTM layer that skips padding. Registered as `packed_bilstm`.

    It computes the same function as `lstm`. The mask may be on the CPU.
    Shape: (batch, tokens, input_size) -> (batch, tokens, 2 * hidden_size)
    """

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.lstm = torch.nn.LSTM(input_size, hidden_size, batch_first=True, bidirectional=True)

    def get_input_dim(self) -> int:
        return self.lstm.input_size

    def get_output_dim(self) -> int:
        return 2 * self.lstm.hidden_size

    def is_bidirectional(self) -> bool:
        return True

    def forward(self, inputs: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        # `get_compute_dtype` sets the precision, also under the trainer's `use_amp`.
        with torch.autocast(inputs.device.type, enabled=False):
            return self._run_packed(inputs, mask)

    def _run_packed(self, inputs: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        dtype = get_compute_dtype(inputs.device)
        weight, bias, recurrent = stack_weights(self.lstm, dtype)
        packing = Packing(mask, inputs.device)
        # Shape: (2, packed tokens, input_size)
        packed = inputs.flatten(0, 1).index_select(0, packing.flat_indices).to(dtype)[packing.order]
        states, _ = run_lstm(
            lambda span: apply_stacked_linear(packed[:, span], weight, bias),
            packing.step_sizes,
            recurrent.mT,
        )
        outputs = inputs.new_zeros(mask.numel(), self.get_output_dim())
        outputs.index_copy_(0, packing.flat_indices, packing.unpack(states).to(inputs.dtype))
        return outputs.view(*mask.shape, -1)
