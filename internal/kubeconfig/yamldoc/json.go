package yamldoc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// isJSON leaves broken JSON to the YAML parser, which kubectl too would try.
func isJSON(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}

// jsonReader turns JSON into YAML nodes, which keep the order of keys.
type jsonReader struct {
	*json.Decoder
	text         string
	line, offset int
}

func parseJSON(text string) (*yaml.Node, error) {
	reader := jsonReader{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	reader.UseNumber()
	return reader.node(0)
}

func (r *jsonReader) node(depth int) (*yaml.Node, error) {
	token, err := r.Token()
	if err != nil {
		return nil, err
	}
	end := int(r.InputOffset())
	r.line, r.offset = r.line+strings.Count(r.text[r.offset:end], "\n"), end
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch value := token.(type) {
	case string:
		node.Tag, node.Value = stringTag, value
	case nil:
		node.Value = "null"
	case json.Delim:
		if node.Kind = yaml.SequenceNode; value == '{' {
			node.Kind = yaml.MappingNode
		}
		return node, r.fill(node, depth)
	default:
		node.Value = fmt.Sprint(value)
	}
	return node, nil
}

func (r *jsonReader) fill(container *yaml.Node, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("line %d: %w", r.line, errTooDeep())
	}
	for r.More() {
		child, err := r.node(depth + 1)
		if err != nil {
			return err
		}
		container.Content = append(container.Content, child)
	}
	_, err := r.Token()
	return err
}

// encodeJSON indents as the original text did.
func encodeJSON(root *yaml.Node, original string) (string, error) {
	var compact, formatted bytes.Buffer
	if err := writeJSON(&compact, root); err != nil {
		return "", err
	}
	body := strings.TrimSpace(original)
	var err error
	if _, second, indented := strings.Cut(body, "\n"); indented {
		err = json.Indent(&formatted, compact.Bytes(), "", second[:len(second)-len(strings.TrimLeft(second, " \t"))])
	} else {
		err = json.Compact(&formatted, compact.Bytes())
	}
	before, after, _ := strings.Cut(original, body)
	return before + formatted.String() + after, err
}

func writeJSON(out *bytes.Buffer, node *yaml.Node) error {
	brackets, separators := "[]", ",,"
	switch {
	case node.Kind == yaml.MappingNode:
		brackets, separators = "{}", ",:"
	case node.Kind == yaml.SequenceNode:
	case node.Tag == stringTag:
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(node.Value)
	default:
		out.WriteString(node.Value)
		return nil
	}
	out.WriteByte(brackets[0])
	for i, child := range node.Content {
		if i > 0 {
			out.WriteByte(separators[i%2])
		}
		if err := writeJSON(out, child); err != nil {
			return err
		}
	}
	return out.WriteByte(brackets[1])
}
