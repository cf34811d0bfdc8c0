#include "ui/review/clip_card.h"

#include <QHideEvent>
#include <QScrollArea>

#include "core/audio/audio.h"

namespace wavtune {
namespace {

/// A whole file's listed duration may be a little off its true one.
constexpr double kDurationSlackSeconds = 0.05;

SharedSamples decodePredicted(const fs::path& file, double offset, double duration) {
    const bool isPart = duration > 0 && offset + duration < probeAudio(file).seconds - kDurationSlackSeconds;
    return std::make_shared<const std::vector<float>>(
        decodeAudio(file, offset, isPart ? std::optional(duration) : std::nullopt));
}

void showTranscript(QLabel* label, const std::string& text) {
    label->setText(text.empty() ? ClipCard::tr("(nothing)") : QString::fromStdString(text));
    setLook(label, text.empty() ? "muted" : "");
}

}  // namespace

ClipCard::ClipCard()
    : player_(new Player(this)),
      play_(namedButton("playButton", {}, "primary")),
      time_(plainLabel("playTime")),
      name_(new ElidedLabel("clipName", "muted")),
      soundProblem_(plainLabel("soundProblem", "warning")),
      waveform_(new WaveformView),
      transcripts_(new QFormLayout),
      reference_(paragraphLabel("referenceText")),
      prediction_(paragraphLabel("predictedText")),
      before_(paragraphLabel("beforeText")) {
    setAccessibleName(tr("The chosen clip"));
    play_->setToolTip(tr("Space plays and pauses. A click on the waveform moves the playhead."));
    play_->setFocusPolicy(Qt::TabFocus);
    play_->setMinimumWidth(fontMetrics().horizontalAdvance(tr("Pause")) + 64);
    name_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);

    auto* controls = new QHBoxLayout;
    controls->setSpacing(12);
    controls->addWidget(play_);
    controls->addWidget(time_);
    controls->addWidget(soundProblem_);
    controls->addWidget(name_, 1);
    body()->addLayout(controls);
    body()->addWidget(waveform_, 5);
    body()->addWidget(makeTranscripts(), 2);

    connect(play_, &QPushButton::clicked, this, &ClipCard::togglePlaying);
    connect(player_, &Player::changed, this, &ClipCard::showPlayer);
    connect(waveform_, &WaveformView::seekRequested, player_, &Player::seek);
    showPlayer();
}

QWidget* ClipCard::makeTranscripts() {
    auto* form = new QWidget;
    setLook(form, "clear");
    form->setLayout(transcripts_);
    transcripts_->setContentsMargins(0, 6, 0, 0);
    transcripts_->setHorizontalSpacing(14);
    transcripts_->setVerticalSpacing(4);
    transcripts_->setLabelAlignment(Qt::AlignLeft | Qt::AlignTop);
    const auto addRow = [this](const QString& title, QLabel* text) {
        QLabel* label = plainLabel({}, "muted");
        label->setText(title);
        label->setAlignment(Qt::AlignTop);
        text->setAlignment(Qt::AlignTop);
        transcripts_->addRow(label, text);
    };
    addRow(tr("Reference"), reference_);
    addRow(tr("Prediction"), prediction_);
    addRow(tr("Before training"), before_);

    auto* area = new QScrollArea;
    area->setAccessibleName(tr("Transcripts of the chosen clip"));
    area->setWidgetResizable(true);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area->setMinimumHeight(3 * (fontMetrics().height() + 7));
    area->setWidget(form);
    return area;
}

void ClipCard::showClip(const ScoredClip& clip, const fs::path& runFolder) {
    const bool isSameAudio = clip_ && clip_->isSameAudio(clip);
    clip_ = clip;
    const fs::path file = runFolder / clip.audio;
    name_->setText(toQString(file));
    showTranscript(reference_, clip.text);
    showTranscript(prediction_, clip.predictedText);
    showTranscript(before_, clip.predictedBefore.value_or(""));
    transcripts_->setRowVisible(before_, clip.predictedBefore.has_value());
    waveform_->setWords(clip.words);
    if (!isSameAudio) {
        setSamples(nullptr);
        decoding_.start([file, offset = clip.offset,
                         duration = clip.duration] { return decodePredicted(file, offset, duration); },
                        [this](const SharedSamples& samples) { setSamples(samples); },
                        [this](const QString& cause) { setSamples(nullptr, cause); });
    }
}

void ClipCard::clear() {
    clip_.reset();
    decoding_.cancel();
    setSamples(nullptr);
}

void ClipCard::togglePlaying() {
    if (player_->isPlaying()) {
        player_->pause();
    } else {
        player_->play();
    }
}

void ClipCard::hideEvent(QHideEvent* event) {
    if (!event->spontaneous()) {
        player_->pause();
    }
}

void ClipCard::setSamples(const SharedSamples& samples, const QString& hint) {
    waveform_->setSamples(samples, hint);
    waveform_->setToolTip(hint.isEmpty() ? hint : plainToolTip(hint));
    player_->setClip(samples);
}

void ClipCard::showPlayer() {
    const bool isPlaying = player_->isPlaying();
    if (const QString action = isPlaying ? tr("Pause") : tr("Play"); play_->text() != action) {
        play_->setText(action);
        play_->setIcon(glyphIcon(isPlaying ? Glyph::Pause : Glyph::Play, &Theme::surface));
    }
    play_->setEnabled(player_->canPlay());
    time_->setText(tr("%1 / %2 s").arg(player_->position(), 0, 'f', 1).arg(player_->duration(), 0, 'f', 1));
    soundProblem_->setText(player_->problem());
    waveform_->setPlayhead(player_->position());
}

}  // namespace wavtune
