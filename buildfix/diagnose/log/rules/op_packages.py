"""Popular packages whose names do not tell whether they have ops."""

from __future__ import annotations

OP_PACKAGES = frozenset(
    """
    apex auto_gptq awq bitsandbytes bmtrain byteps causal_conv1d cc_torch chamferdist ctcdecode
    cubvh cumm curobo curope deep_ep deep_gemm deepspeed detectron2 dgl diff_gaussian_rasterization
    diso droid_backends emd exllama exllamav2 fast_hadamard_transform fbgemm_gpu flash_attn
    flash_mla flashinfer fmoe freqencoder frnn gridencoder gsplat hashencoder horovod inplace_abn
    kaldifeat kaolin lietorch mamba_ssm maskrcnn_benchmark megablocks minkowskiengine mmcv natten
    nerfacc neural_renderer nunchaku nvdiffrast pcdet pointnet2 pyg_lib pytorch3d resample2d
    rotary_emb sageattention sgl_kernel shencoder soft_renderer sparseconvnet
    spatial_correlation_sampler spconv tensorflow_addons tensorflow_io tensorflow_text tinycudann
    torch_batch_svd torch_cluster torch_scatter torch_sparse torch_spline_conv torchmcubes
    torchsparse transformer_engine tutel warp_rnnt warpctc_pytorch warpctc_tensorflow
    warprnnt_pytorch warprnnt_tensorflow xformers
    """.split()  # noqa: SIM905
)
"""These exist for their ops."""
EVERYDAY_MODULES = frozenset(
    """
    PIL accelerate bitsandbytes cv2 datasets deepspeed diffusers easydict einops h5py imageio
    matplotlib numpy omegaconf packaging pandas requests safetensors scipy six skimage sklearn
    tensorboard tensorflow_addons tensorflow_io tensorflow_text timm torchaudio torchvision tqdm
    transformers triton wandb yaml
    """.split()  # noqa: SIM905
)
"""pip installs these without a build."""


def is_op_package(module: str) -> bool:
    """It also takes a package's name for pip, such as flash-attn."""
    return module.partition(".")[0].lower().replace("-", "_") in OP_PACKAGES
