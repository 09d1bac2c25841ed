# The prose of the results page and the cards. `python -m benchmarks.results` adds the figures.
page: |
  Made by `python -m benchmarks.results DATA`. **These are not the papers' weights or data sets.** We trained every
  checkpoint briefly, on one CPU core, and scored it on small stand-in sets, so the figures do not compare with published
  tables. Rows in italics are other people's released weights, measured earlier on the same files.
not_the_papers: >-
  These are our own weights, from a short run on a CPU. They are not the papers' weights, and were neither trained nor
  scored on the papers' data sets.
protocol: |
  Mean PSNR in dB / SSIM of whole 8-bit results from `Restorer` at its default precision, on BT.601 luma (Y) or RGB.
  *Harm* is the PSNR of the result against its own input on ten clean 4K photos; higher is better. The 4K sets are those ten
  photos under five masks made to the UHDDIP paper's recipe. The other sets are small subsets of public test sets.
closing: |
  ## The test sets

  The pictures above are the app's [examples](../uhddip/ui/examples/CREDITS.md), whose weather is synthetic: whole, then at
  100%. No checkpoint trained on them, or on any of these:

  | folder in `DATA` | contents | source |
  |---|---|---|
  | `photos/test`, `masks` | 10 clean 3840x2160 photos; photo i takes `snow_` or `rain_` mask i mod 5 | desktop wallpaper collections |
  | `rain100l/test` | 15 pairs, synthetic rain | Rain100L, Yang et al. 2017 |
  | `sots_outdoor/test` | 10 pairs, synthetic haze | RESIDE, Li et al. 2019 |
  | `nh_haze/test` | 4 pairs, real patchy haze | NH-HAZE, Ancuti et al. 2020 |
  | `lol/test` | 15 pairs, real low light | LOL, Wei et al. 2018 |

  They are not ours to redistribute. LOL's own split shares scenes between training and test (10 of these 15), which
  flatters every model trained on it. Our synthetic smoke was reworked after we saw failures on the NH-HAZE test pairs, and
  both dehazers were revised after we saw their scores there, so that set is no longer blind.

  ## What limits the scores

  - **Low light: exposure.** LOL's targets range widely in brightness, for reasons that the dark input does not show. With
    everything else at 27 dB, one fixed brightness would score 20.6 dB on the training pairs. A regression on the input's
    tones reached 21.6 dB, leaving one pair out at a time, and 21.9 dB with ImageNet features too. Drawing the targets
    toward one exposure did not help. Both kinds of context branch learn the pairs by heart: `turbo-lowlight` scores 28.0 dB
    on 19 pairs that it trained on and 19.9 on the ten held out, or 26.7 given their targets' mean brightness. A U-Net branch
    scores 21.2 on those ten after 37 core-minutes, and 1.9 dB less after 100; at 37 it is 2.5 dB behind on held-out synthetic
    photos, and 9 dB behind on well-exposed ones.
  - **Patchy haze: probably data.** Six real pairs train it, and one validates it.
  - **Snow: probably the network's size.** Two hours of training at `turbo-rain`'s depth gave 0.5 dB, and two more with
    five blocks added gave another 0.5.
checkpoints:
  turbo-snow:
    about: Removes falling snow, with Turbo, our own fast network.
    license: apache-2.0
    data: >-
      129 freely licensed wallpaper photos, six of them held out, given the UHDDIP paper's weather, our own synthetic
      snow, or none. It started from `turbo-rain`, and gained five blocks for its last run.
    fails: >-
      On real photos it removes most flakes, but leaves faint snow before busy detail, and large blurred flakes. It can dim
      small bright details that look like flakes.
  turbo-rain:
    about: Removes rain streaks, with Turbo, our own fast network.
    license: apache-2.0
    data: >-
      129 freely licensed wallpaper photos, six of them held out, given the UHDDIP paper's rain, our own synthetic rain
      and downpours, or none.
    fails: >-
      On real photos it removes streaks and most of a dense downpour, but leaves its veil, splashes and large drops. Behind
      rain it can smooth away upright texture, such as the grain of planks, and it can dim thin, bright, upright lines.
  turbo-haze:
    about: Removes haze, with Turbo, our own fast network.
    license: other
    data: &hazy >-
      129 freely licensed wallpaper photos and 73 well-lit rooms of LOL (Wei et al. 2018), given synthetic haze, fog or smoke,
      haze lifted from real pairs, or nothing; and those pairs: 7 of NH-HAZE (Ancuti et al. 2020) and 25 of I-HAZE (Ancuti et
      al. 2018). A few photos and pairs were held out. The three sets are research data whose copies state no licence, so
      check their terms before commercial use.
    fails: >-
      It only thins thick, patchy smoke and the farthest haze. In dense fog it deepens a lens's dark corners, brings out
      compression blocks, and can tint the fog faintly mauve. It also clears a clean landscape's natural, distant haze.
  turbo-lowlight:
    about: Brightens dark photos, with Turbo, our own fast network.
    license: other
    data: &dark >-
      129 freely licensed wallpaper photos, darkened synthetically or left well exposed, and 146 real pairs of LOL (Wei et
      al. 2018). Ten of each were held out. LOL is research data whose copies state no licence, so check its terms before
      commercial use.
    fails: >-
      It can take fine texture that is very dark or strongly coloured for noise, and smear it. It lifts night scenes toward
      daylight, which washes out lit walls, and it lifts the deep shadows of a contrasty, well-exposed photo; lower the strength
      for both.
  uhddip-snow:
    about: Removes the UHDDIP paper's synthetic snow, with UHDDIP exactly as published and a weight-free normal prior.
    license: apache-2.0
    data: 129 freely licensed wallpaper photos, four of them held out, given the paper's snow or none.
    fails: &narrow >-
      It has seen only the paper's weather, in 64-pixel crops, for a tiny share of the paper's schedule. It leaves traces of
      that, dims bright detail in clean photos, and is not meant for real weather: use the Turbo checkpoint.
  uhddip-rain:
    about: Removes the UHDDIP paper's synthetic rain, with UHDDIP exactly as published and a weight-free normal prior.
    license: apache-2.0
    data: >-
      129 freely licensed wallpaper photos, four of them held out, given the paper's rain or none. It started from
      `uhddip-snow`.
    fails: *narrow
  uhddip-lowlight:
    about: Brightens dark photos, with UHDDIP exactly as published and a weight-free normal prior.
    license: other
    data: *dark
    fails: >-
      It barely lifts a subject under a bright sky, and can wash out white objects. Its LOL PSNR matches `turbo-lowlight`'s,
      but that one is much faster, does better in SSIM and on held-out synthetic photos, and is the default.
  dwt-ffc-haze:
    about: >-
      Removes haze, with DWT-FFC, our `stretch_contrast` output, and a small encoder that started from timm's ImageNet
      ConvNeXt-Atto. `Restorer` runs it on a small copy of the photo and carries the change to full size; the bare
      model expects a shorter side of about 64 pixels.
    license: other
    data: *hazy
    fails: >-
      It takes dense fog for smoke over a dark scene, and makes it gloomy; lower the strength. It leaves most light, distant
      haze, and can turn a grey sky, or all of a thickly hazed photo, yellow-green.
      Under thick smoke it restores the tone, but little colour or detail, and it
      removes no noise. On flat graphics it comes out too bright, and can clip highlights.
